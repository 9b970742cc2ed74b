// Random programs against brute force.

#include <doctest/doctest.h>

#include "compiled_source.h"
#include "loops/source/source.h"
#include "seeds.h"
#include "stur/parse/parse.h"
#include "stur/random_rules.h"
#include "stur/trial.h"
#include "support/text.h"
#include "targets.h"

namespace mlc::stur {
namespace {

using Writer = std::function<std::string(Random&)>;
using Arranger = std::function<Options(Random&)>;

Writer with_variables(int most) {
  return [most](Random& random) { return random_rules(random, most); };
}

void try_random_programs(int usual_count, const Writer& write, const Arranger& arrange) {
  for (const int seed : seeds(std::max(1, usual_count / kSampling))) {
    Random random(static_cast<uint64_t>(seed * 1000 + usual_count));
    const std::string text = write(random);
    Options options = arrange(random);
    options.type = random.chance(0.25) ? ir::Type::Float32 : ir::Type::Float64;
    options.only_computation = options.backend == Backend::Jit && random.chance(0.25);
    INFO("seed ", seed, " on ", std::string(name_of(options.machine.target)),
         " with N, M, W = ", options.sizes["N"], ", ", options.sizes["M"], ", ", options.sizes["W"], "\n",
         text);
    CHECK_NOTHROW([&] {
      const Program program = parse(text);
      const Compilation compilation = compile(program, options);
      Trial trial(program, options, compilation, random.bits());
      if (options.sizes["N"] < 10) CHECK(trial.fault_of_evaluator() == "");
      if (options.backend == Backend::Jit) CHECK(trial.fault_of_jit() == "");
      if (options.backend == Backend::Cuda && !compilation.main.body.empty()) ir::emit_cuda(compilation.main);
    }());
  }
}

Target any_target(Random& random) {
  const std::vector<Target> targets = runnable_targets();
  return targets[random.below(targets.size())];
}

ir::Sizes small_sizes(Random& random) {
  return {{"N", random.below(8)}, {"M", random.below(7)}, {"W", random.below(3)}};
}

TEST_CASE("random programs are right at small sizes, down to 0") {
  try_random_programs(28, with_variables(5),
                      [](Random& random) { return options_for(small_sizes(random), any_target(random)); });
}

TEST_CASE("random programs are right in tiles and threads") {
  try_random_programs(10, with_variables(3), [](Random& random) {
    const ir::Sizes sizes = {
        {"N", 17 + random.below(30)}, {"M", 9 + random.below(40)}, {"W", random.below(12)}};
    return options_with_tiny_caches(sizes, any_target(random));
  });
}

TEST_CASE("random programs are right with symbols for sizes") {
  try_random_programs(6, with_variables(4), [](Random& random) {
    Options options = options_for(small_sizes(random));
    options.backend = random.chance(0.5) ? Backend::Cpp : Backend::Cuda;
    return options;
  });
}

TEST_CASE("unions of strided sets are right, with numbers and with symbols for sizes") {
  try_random_programs(60, random_strided_rules, [](Random& random) {
    const ir::Sizes sizes = {{"N", random.below(10)}, {"M", random.below(10)}, {"W", 0}};
    Options options = options_for(sizes, any_target(random));
    if (random.chance(0.3)) options.backend = Backend::Cpp;
    return options;
  });
}

TEST_CASE("unions of strided sets are right in tiles and threads") {
  try_random_programs(8, random_strided_rules, [](Random& random) {
    const ir::Sizes sizes = {{"N", 17 + random.below(30)}, {"M", random.below(40)}, {"W", 0}};
    return options_with_tiny_caches(sizes, any_target(random));
  });
}

TEST_CASE("unions of strided sets are right as C++ source" * doctest::skip(!kCanCompileSource)) {
  const std::vector<int> tried = seeds(16 / kSampling);
  SourceBatch batch;
  std::vector<std::pair<Program, Compilation>> programs;
  Options options = options_for({});
  options.backend = Backend::Cpp;
  for (const int seed : tried) {
    Random random(static_cast<uint64_t>(seed));
    const Program program = parse(random_strided_rules(random));
    batch.add_cpp(programs.emplace_back(program, compile(program, options)).second.main);
  }
  for (int number = 0; number < std::ssize(tried); ++number) {
    const Program& program = programs[number].first;
    const auto& compilation = programs[number].second;
    for (const int64_t size : {0, 4, 5, 7, 13}) {
      options.sizes = {{"N", size}, {"M", 6}, {"W", 0}};
      const auto run = [&](const ir::Program&, std::span<void* const> arguments) {
        batch.run(number, arguments, options.sizes);
      };
      const std::string fault = Trial(program, options, compilation).fault_of(run);
      CHECK_MESSAGE(fault == "", concat("seed ", tried[number], " with N = ", size, '\n', program.text));
    }
  }
}

TEST_CASE("random programs are right in the plans with less structure") {
  try_random_programs(16, with_variables(3), [](Random& random) {
    const ir::Sizes sizes = {{"N", 1 + random.below(30)}, {"M", random.below(20)}, {"W", random.below(4)}};
    Options options = options_with_tiny_caches(sizes, any_target(random));
    options.structure = random.chance(0.5) ? Structure::OfRules : Structure::Bounds;
    if (random.chance(0.3)) options.structure.reset();
    return options;
  });
}

TEST_CASE("random programs are right without structure") {
  try_random_programs(7, with_variables(4), [](Random& random) {
    Options options = options_for(small_sizes(random), any_target(random));
    options.analysis_budget = {};
    return options;
  });
}

}  // namespace
}  // namespace mlc::stur
