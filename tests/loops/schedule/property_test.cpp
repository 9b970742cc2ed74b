// Random programs give the same results under any legal schedule, and on every back end.
// MLC_SEEDS=FIRST,COUNT runs other seeds than CI does.

#include <doctest/doctest.h>

#include <deque>

#include "compiled_source.h"
#include "guarded_buffer.h"
#include "loops/affine/bounds_check.h"
#include "loops/evaluate.h"
#include "loops/ir/print.h"
#include "loops/ir/validate.h"
#include "loops/jit/compiled_program.h"
#include "loops/schedule/automatic.h"
#include "loops/schedule/random_programs.h"
#include "seeds.h"
#include "targets.h"

namespace mlc::ir::random_programs {
namespace {

/// A sample of the seeds is too small to promise any.
constexpr int kFewestOfEachOutcome = kSampling == 1 ? 5 : 0;

/// The arguments of one run, each ending at a guard page. Every run starts from the same numbers.
class Run {
 public:
  explicit Run(const RandomProgram& drawn)
      : drawn_(drawn), arrays_(arguments_of(bind_symbols(drawn.program, drawn.sizes))) {
    Random random(7);
    for (const Array& array : arrays_) {
      const int64_t count = element_count(constant_shape(array));
      pointers_.push_back(buffers_.emplace_back(count * bytes_of(array.type)).data());
      with_elements(array.type, pointers_.back(), [&]<typename T>(T* elements) {
        std::generate_n(elements, count,
                        [&] { return static_cast<T>(random.below(2 * kLargestInput + 1) - kLargestInput); });
      });
    }
  }

  std::span<void* const> pointers() const { return pointers_; }

  /// Empty if they agree.
  std::string difference_from(const Run& expected) const {
    std::string difference;
    for (size_t number = 0; number < arrays_.size(); ++number) {
      const Array& array = arrays_[number];
      const double tolerance = drawn_.tolerances.at(array.name);
      with_elements(array.type, pointers_[number], [&]<typename T>(T* own) {
        T* end = own + element_count(constant_shape(array));
        const auto agree = [&](T left, T right) {
          return std::abs(static_cast<double>(left) - static_cast<double>(right)) <= tolerance;
        };
        const auto [found, wanted] =
            std::mismatch(own, end, static_cast<T*>(expected.pointers_[number]), agree);
        if (found == end) return;
        difference += concat(array.name, " has ", std::to_string(*found), " for ", std::to_string(*wanted),
                             " at ", found - own, ". ");
      });
    }
    return difference;
  }

 private:
  template <typename Action>
  static void with_elements(Type type, void* data, const Action& action) {
    if (type == Type::Int32) action(static_cast<int32_t*>(data));
    if (type == Type::Int64) action(static_cast<int64_t*>(data));
    if (type == Type::Float32) action(static_cast<float*>(data));
    if (type == Type::Float64) action(static_cast<double*>(data));
  }

  const RandomProgram& drawn_;
  std::vector<Array> arrays_;
  std::deque<GuardedBuffer> buffers_;
  std::vector<void*> pointers_;
};

/// Loops whose passes may run in any order run backwards, which shows the evaluator a dependence between
/// them.
void reverse_independent_loops(Body& body) {
  for (Stmt& stmt : body) {
    if (Body* inner = body_of(stmt)) reverse_independent_loops(*inner);
    For* loop = stmt.as<For>();
    if (!loop || loop->kind == LoopKind::Serial || loop->kind == LoopKind::Unrolled) continue;
    const Expr mirrored = loop->begin + loop->end - 1 - Expr::variable(loop->variable);
    loop->body = substitute(std::move(loop->body), {{loop->variable, mirrored}});
  }
}

void check_back_ends(const RandomProgram& drawn, const Program& scheduled, std::span<const Target> targets,
                     int threads) {
  const Run expected(drawn);
  evaluate(bind_symbols(drawn.program, drawn.sizes), expected.pointers());
  const auto check = [&](std::string_view back_end,
                         const std::function<void(std::span<void* const>)>& execute) {
    const Run run(drawn);
    std::string difference;
    try {
      execute(run.pointers());
      difference = run.difference_from(expected);
    } catch (const std::exception& error) {
      difference = error.what();
    }
    if (difference.empty()) return;
    FAIL_CHECK(concat(back_end, ": ", difference, "\nN = ", drawn.sizes.at("N"),
                      ", K = ", drawn.sizes.at("K"), '\n', to_string(drawn.program), "\nscheduled:\n",
                      to_string(scheduled)));
  };
  const Program bound = bind_symbols(scheduled, drawn.sizes);
  check("the evaluator", [&](auto arguments) { evaluate(bound, arguments); });
  Program reversed = separate_initial_values(bound);
  reverse_independent_loops(reversed.body);
  check("the evaluator, backwards", [&](auto arguments) { evaluate(reversed, arguments); });
  for (const Target target : targets) {
    check(name_of(target), [&](auto arguments) {
      const jit::CompiledProgram compiled(bound, {target, host_profile(), threads});
      const GuardedBuffer workspace(round_up(compiled.workspace_bytes(), 64));
      std::fill_n(workspace.data(), compiled.workspace_bytes(), std::byte{0xff});
      compiled.run(arguments, workspace.data());
    });
  }
}

/// Applies random steps, and counts how each kind fared.
class RandomScheduler {
 public:
  Program schedule(Random& random, Program program) {
    text_.clear();
    for (int number = 0, count = 2 + random.below(14); number < count; ++number) {
      const Step step = random_step(random, program, number);
      const std::string line = to_string(step);
      const size_t verb = line.find(' ') + 1;
      Outcomes& outcomes = outcomes_[line.substr(verb, line.find('(') - verb)];
      try {
        program = apply_step(program, parse_schedule(line).at(0));
        text_ += line + '\n';
        ++outcomes.applied;
      } catch (const Failure& failure) {
        const bool is_expected = failure.cause() == Cause::IllegalSchedule || step.tensor == "nothing";
        if (!is_expected) FAIL_CHECK(concat(failure.what(), '\n', to_string(program)));
        ++outcomes.refused;
      }
    }
    return program;
  }

  const std::string& text() const { return text_; }

  void check_all_kinds_were_tried() {
    for (const std::string verb :
         {"split", "reorder", "fuse", "unroll", "vectorize", "parallel", "bind", "inline", "compute_at"}) {
      CAPTURE(verb);
      CHECK(outcomes_[verb].applied >= kFewestOfEachOutcome);
      CHECK(outcomes_[verb].refused >= kFewestOfEachOutcome);
    }
  }

 private:
  struct Outcomes {
    int applied = 0;
    int refused = 0;
  };

  std::map<std::string, Outcomes> outcomes_;
  std::string text_;
};

TEST_CASE("random programs agree under random legal schedules") {
  RandomScheduler scheduler;
  for (const int seed : seeds(210 / kSampling)) {
    CAPTURE(seed);
    Random random(seed);
    const RandomProgram drawn = random_program(random, false);
    validate(drawn.program);
    const Program scheduled = scheduler.schedule(random, drawn.program);
    INFO(scheduler.text());
    check_bounds(scheduled);
    check_back_ends(drawn, scheduled, runnable_targets(), 1 + seed % 3);
  }
  scheduler.check_all_kinds_were_tried();
}

TEST_CASE("random programs agree under the automatic schedule") {
  std::map<LoopKind, int> loops;
  int scopes_with_locals = 0;
  for (const int seed : seeds(280 / kSampling)) {
    CAPTURE(seed);
    Random random(seed + 1'000'000'000);
    const RandomProgram drawn = random_program(random, seed % 10 == 0);
    const std::vector<Target> targets = runnable_targets();
    const AutomaticOptions options{
        {targets[random.below(targets.size())], host_profile(), 2 + random.below(2)}};
    // Some programs have been reshaped before, which stands for nests that were built by hand.
    const Program given = seed % 4 == 3 ? RandomScheduler().schedule(random, drawn.program) : drawn.program;
    const Program scheduled = schedule_automatically(bind_symbols(given, drawn.sizes), options);
    validate(scheduled);
    check_back_ends(drawn, scheduled, {&options.machine.target, 1}, options.machine.threads);
    ir::visit(scheduled.body, [&](const Stmt& stmt) {
      if (stmt.as<For>()) ++loops[stmt.as<For>()->kind];
      if (stmt.as<Block>() && !stmt.as<Block>()->locals.empty()) ++scopes_with_locals;
    });
  }
  CHECK(scopes_with_locals >= kFewestOfEachOutcome);
  for (const LoopKind kind :
       {LoopKind::Vectorized, LoopKind::Unrolled, LoopKind::Parallel, LoopKind::Contraction}) {
    CHECK_MESSAGE(loops[kind] >= kFewestOfEachOutcome, name_of(kind));
  }
}

TEST_CASE("random programs agree as C++ source" * doctest::skip(!kCanCompileSource)) {
  RandomScheduler scheduler;
  SourceBatch batch;
  std::vector<RandomProgram> programs;
  const std::vector<int> numbers = seeds(28 / kSampling);
  for (const int seed : numbers) {
    Random random(seed);
    programs.push_back(random_program(random, false));
    batch.add_cpp(scheduler.schedule(random, programs.back().program));
  }
  for (size_t number = 0; number < programs.size(); ++number) {
    const RandomProgram& drawn = programs[number];
    const Run expected(drawn);
    const Run run(drawn);
    evaluate(bind_symbols(drawn.program, drawn.sizes), expected.pointers());
    batch.run(static_cast<int>(number), run.pointers(), drawn.sizes);
    CHECK_MESSAGE(run.difference_from(expected) == "", "seed ", numbers[number]);
  }
}

}  // namespace
}  // namespace mlc::ir::random_programs
