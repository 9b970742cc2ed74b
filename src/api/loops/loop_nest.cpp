#include <algorithm>

#include "api/loops/internals.h"
#include "loops/affine/bounds_check.h"
#include "loops/clamp_indices.h"
#include "loops/ir/simplify.h"
#include "loops/schedule/automatic.h"
#include "loops/schedule/step.h"
#include "loops/source/source.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops {

using detail::Internals;
using detail::NestState;
using detail::valid;

namespace {

/// Replaces a nest by what `change` makes of a copy, unless that throws.
template <typename Change>
Error change_nest(LoopNest& nest, const Change& change) {
  const auto changed = Internals::make<LoopNest>([&](NestState& state) {
    state = valid(nest);
    change(state);
  });
  if (changed.error().ok()) nest = changed;
  return changed.error();
}

void take_step(const ir::Step& step, NestState& nest) {
  nest.program = ir::apply_step(std::move(nest.program), step);
  nest.scheduled.insert(step.tensor);
  if (const auto* placement = std::get_if<ir::ComputeAt>(&step.action))
    nest.scheduled.insert(placement->consumer);
}

Error try_step(LoopNest& nest, const ir::Step& step) {
  return change_nest(nest, [&](NestState& state) { take_step(step, state); });
}

/// The statements that `matches`, but none within those.
template <typename Matches>
void collect_statements(const ir::Body& body, const Matches& matches, ir::Body& found) {
  for (const ir::Stmt& stmt : body) {
    if (matches(stmt)) {
      found.push_back(stmt);
    } else if (const ir::Body* inner = body_of(stmt)) {
      collect_statements(*inner, matches, found);
    }
  }
}

/// The blocks of this name, or else the top-level statements that write this tensor.
ir::Body statements_of(const ir::Program& program, const std::string& name) {
  ir::loops_of(program, name);  // Refuses an unknown name just as a step does.
  ir::Body found;
  const auto is_block = [&](const ir::Stmt& stmt) {
    return stmt.as<ir::Block>() && stmt.as<ir::Block>()->name == name;
  };
  collect_statements(program.body, is_block, found);
  const auto writes = [&](const ir::Stmt& stmt) { return ir::arrays_written({stmt}).contains(name); };
  if (found.empty()) collect_statements(program.body, writes, found);
  return found;
}

template <typename Find>
Stmt found_statements(const Find& find) {
  return Internals::make<Stmt>([&](detail::StmtState& found) {
    found.body = find();
    ir::visit(found.body, [&](const ir::Stmt&) { ++found.count; });
  });
}

Source source_of(const LoopNest& nest, const std::string& function, decltype(ir::emit_cpp) emit) {
  Source source;
  source.error = guarded([&] { source.text = emit(valid(nest).program, {.function = function}); });
  return source;
}

}  // namespace

ir::Program detail::with_sizes(const NestState& nest, const Sizes& sizes) {
  const std::vector<std::string>& symbols = nest.original->symbols;
  for (const auto& [name, value] : sizes) {
    if (std::ranges::count(symbols, name) == 0) {
      throw Failure(Cause::UnknownName,
                    concat("the nest has no size '", name, "'",
                           symbols.empty() ? "" : concat("; it has ", join(symbols, ", "))));
    }
    if (nest.fixed_sizes && nest.fixed_sizes->at(name) != value) {
      throw Failure(Cause::WrongShape,
                    concat("the size '", name, "' is ", value, ", but the automatic schedule fixed it at ",
                           nest.fixed_sizes->at(name)));
    }
  }
  return ir::simplify(ir::bind_symbols(nest.program, sizes));
}

ir::Program detail::scheduled_program(const NestState& nest, const Sizes& sizes,
                                      const CompileOptions& options) {
  ir::Program program = with_sizes(nest, sizes);
  if (nest.fixed_sizes) return program;
  if (!sizes.empty()) ir::check_bounds(ir::bind_symbols(*nest.original, sizes));
  return ir::schedule_automatically(std::move(program), {machine_of(options), nest.scheduled});
}

bool detail::needs_clamping(const NestState& nest, const Sizes& sizes) {
  return ir::has_unproved_indices(ir::bind_symbols(*nest.original, nest.fixed_sizes.value_or(sizes)));
}

LoopNest::LoopNest(const std::vector<TensorExpr>& outputs) : LoopNest(std::vector<Stmt>(), outputs) {}

LoopNest::LoopNest(const std::vector<Stmt>& statements, const std::vector<TensorExpr>& outputs) {
  state_ = Internals::make_state<NestState>([&](NestState& nest) {
    const detail::StmtState sequence = detail::sequence_of(statements);
    std::vector<ir::SharedTensor> results;
    for (const TensorExpr& result : outputs) results.push_back(valid(result).tensor);
    nest.program = ir::make_program(sequence.body, sequence.uses, results);
    if (std::ranges::count(nest.program.arrays, ir::Array::Role::Output, &ir::Array::role) == 0) {
      throw Failure(Cause::InvalidProgram, "the nest has no output");
    }
    ir::check_bounds(nest.program);
    nest.original = std::make_shared<const ir::Program>(nest.program);
  });
}

Error LoopNest::error() const { return Internals::state_of(*this).error; }

std::string LoopNest::to_string() const {
  return detail::text_or_error([&] { return ir::to_string(valid(*this).program); });
}

LoopNest::Names LoopNest::block_names() const {
  Names names;
  ir::visit(Internals::state_of(*this).program.body, [&](const ir::Stmt& stmt) {
    const auto* named = stmt.as<ir::Block>();
    if (named && !named->name.empty() && std::ranges::count(names, named->name) == 0)
      names.push_back(named->name);
  });
  return names;
}

LoopNest::Names LoopNest::loop_names(const std::string& block) const {
  Names names;
  guarded([&] { names = ir::loops_of(valid(*this).program, block); });
  return names;
}

Stmt LoopNest::find_block(const std::string& block) const {
  return found_statements([&] { return statements_of(valid(*this).program, block); });
}

Stmt LoopNest::find_loop(const std::string& block, const std::string& loop) const {
  return found_statements([&] {
    ir::Body found;
    const auto is_loop = [&](const ir::Stmt& stmt) {
      return stmt.as<ir::For>() && stmt.as<ir::For>()->variable == loop;
    };
    collect_statements(statements_of(valid(*this).program, block), is_loop, found);
    if (found.empty()) throw Failure(Cause::UnknownName, concat("'", block, "' has no loop '", loop, "'"));
    return found;
  });
}

Error LoopNest::split(const std::string& block, const std::string& loop, int64_t factor,
                      const std::string& outer, const std::string& inner) {
  return split(block, loop, {kInferred, factor}, {outer, inner});
}

Error LoopNest::split(const std::string& block, const std::string& loop, const std::vector<int64_t>& factors,
                      const Names& names) {
  static_assert(kInferred == ir::Split::kInferred);
  return try_step(*this, {block, ir::Split{loop, factors, names}});
}

Error LoopNest::reorder(const std::string& block, const Names& loops) {
  return try_step(*this, {block, ir::Reorder{loops}});
}

Error LoopNest::fuse(const std::string& block, const Names& loops, const std::string& fused) {
  return try_step(*this, {block, ir::Fuse{loops, fused}});
}

Error LoopNest::unroll(const std::string& block, const std::string& loop) {
  return try_step(*this, {block, ir::Mark{loop, ir::LoopKind::Unrolled}});
}

Error LoopNest::vectorize(const std::string& block, const std::string& loop) {
  return try_step(*this, {block, ir::Mark{loop, ir::LoopKind::Vectorized}});
}

Error LoopNest::parallel(const std::string& block, const std::string& loop) {
  return try_step(*this, {block, ir::Mark{loop, ir::LoopKind::Parallel}});
}

Error LoopNest::bind(const std::string& block, const std::string& loop, GpuIndex index) {
  const int number = static_cast<int>(index);
  if (index < GpuIndex::BlockX || index > GpuIndex::ThreadZ) {
    return {ErrorType::InvalidArgument, concat(number, " is no GpuIndex")};
  }
  return try_step(
      *this,
      {block, ir::Mark{loop, static_cast<ir::LoopKind>(static_cast<int>(ir::LoopKind::BlockX) + number)}});
}

Error LoopNest::compute_inline(const std::string& producer) {
  return try_step(*this, {producer, ir::Inline{}});
}

Error LoopNest::compute_at(const std::string& producer, const std::string& consumer,
                           const std::string& loop) {
  return try_step(*this, {producer, ir::ComputeAt{consumer, loop}});
}

Error LoopNest::schedule(std::string_view text) {
  return change_nest(*this, [&](NestState& nest) {
    for (const ir::Step& step : ir::parse_schedule(text)) take_step(step, nest);
  });
}

Error LoopNest::schedule_automatically(const Sizes& sizes, const CompileOptions& options) {
  return change_nest(*this, [&](NestState& nest) {
    nest.program = detail::scheduled_program(nest, sizes, options);
    if (!nest.fixed_sizes) nest.fixed_sizes = sizes;
  });
}

Source LoopNest::cpp_source(const std::string& function) const {
  return source_of(*this, function, ir::emit_cpp);
}
Source LoopNest::cuda_source(const std::string& function) const {
  return source_of(*this, function, ir::emit_cuda);
}

}  // namespace mlc::loops
