#include "stur/trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "loops/evaluate.h"
#include "loops/ir/validate.h"
#include "loops/jit/compiled_program.h"
#include "profiles.h"
#include "stur/brute_force.h"
#include "support/buffer.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// The `:U` has no variables but its indices.
bool is_unique(const Tensor& tensor, ir::Sizes& values, const Shape& shape, int64_t offset) {
  if (!tensor.unique) return true;
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    values[tensor.unique->variables[axis]] = offset % shape[axis];
  }
  return std::ranges::any_of(tensor.unique->products, [&](const Product& product) {
    return std::ranges::all_of(product.comparisons,
                               [&](const Comparison& link) { return value_of(link.holds, values) != 0; });
  });
}

}  // namespace

Options options_for(ir::Sizes sizes, Target target) {
  return {.sizes = std::move(sizes),
          .machine = {target, profile_with({.l1 = 32 << 10, .l2 = 1 << 20}), 2},
          .explain = true,
          .structure = Structure::Declared};
}

Options options_with_tiny_caches(ir::Sizes sizes, Target target) {
  Profile profile = profile_with({.l1 = 128, .l2 = 1024});
  profile.prices.fork = 10;
  return {.sizes = std::move(sizes), .machine = {target, profile, 2}, .structure = Structure::Declared};
}

std::string with_extents(std::string rules, const std::vector<std::string>& tensors) {
  rules += "\nsymbols: N, M, W\n";
  for (const std::string& tensor : tensors) {
    std::istringstream words(tensor);
    std::string name;
    words >> name;
    std::vector<std::string> axes;
    std::vector<std::string> bounds;
    for (std::string extent; words >> extent;) {
      axes.push_back(concat('x', axes.size()));
      bounds.push_back(concat("(0 <= ", axes.back(), " < ", extent, ')'));
    }
    if (!axes.empty()) rules += concat(name, ":D(", join(axes, ", "), ") := ", join(bounds, " * "), '\n');
  }
  return rules;
}

Trial::Trial(const Program& program, const Options& options, const Compilation& compilation, uint64_t seed)
    : program_(program), options_(options), compilation_(compilation) {
  for (const Tensor& tensor : program.tensors) {
    const int64_t bytes = element_count(shape_of(tensor, options.sizes)) * ir::bytes_of(options.type);
    arrays_[tensor.name] = std::make_unique<GuardedBuffer>(bytes);
    if (!tensor.definition) fill_input(tensor, seed++);
  }
}

void Trial::set(const std::string& array, int64_t offset, double value) {
  if (options_.type == ir::Type::Float32) {
    arrays_.at(array)->as<float>()[offset] = static_cast<float>(value);
  } else {
    arrays_.at(array)->as<double>()[offset] = value;
  }
}

void Trial::fill_input(const Tensor& tensor, uint64_t seed) {
  Random random(seed);
  ir::Sizes values = options_.sizes;
  const Shape shape = shape_of(tensor, values);
  for (int64_t offset = 0; offset < element_count(shape); ++offset) {
    set(tensor.name, offset, is_unique(tensor, values, shape, offset) ? 0.5 + random.fraction() : NAN);
  }
}

std::string Trial::fault_of(const Runner& run) {
  const bool is_given_zeros = options_.backend == Backend::Jit || options_.only_computation;
  Run judged{.sizes = options_.sizes,
             .dtype = options_.type == ir::Type::Float32 ? DType::Float32 : DType::Float64};
  for (const Tensor& tensor : program_.tensors) {
    judged.arrays[tensor.name] = arrays_.at(tensor.name)->data();
    const int64_t elements = tensor.definition ? element_count(shape_of(tensor, options_.sizes)) : 0;
    for (int64_t offset = 0; offset < elements; ++offset) set(tensor.name, offset, is_given_zeros ? 0 : NAN);
  }
  const auto run_on_arrays = [&](const ir::Program& loops) {
    ir::validate(loops);
    std::vector<void*> arguments;
    for (const ir::Array& array : ir::arguments_of(loops))
      arguments.push_back(arrays_.at(array.name)->data());
    run(loops, arguments);
  };
  if (compilation_.preprocessing) run_on_arrays(*compilation_.preprocessing);
  run_on_arrays(compilation_.main);
  if (options_.only_computation) judged.is_left_out = compilation_.is_redundant;
  const Verdict verdict = check_by_brute_force(program_, judged);
  // Results that are zero or unspecified leave the verdict open, but this data excuses no unusual error.
  return verdict.is_wrong() || verdict.has_unusual_error ? verdict.finding : "";
}

std::string Trial::fault_of_evaluator() {
  return fault_of([&](const ir::Program& loops, std::span<void* const> arguments) {
    ir::evaluate(ir::bind_symbols(loops, options_.sizes), arguments);
  });
}

std::string Trial::fault_of_jit() {
  return fault_of([&](const ir::Program& loops, std::span<void* const> arguments) {
    const jit::CompiledProgram code(ir::bind_symbols(loops, options_.sizes), options_.machine);
    const Buffer workspace(code.workspace_bytes());
    if (workspace.size() > 0) std::memset(workspace.data(), 0xff, static_cast<size_t>(workspace.size()));
    code.run(arguments, workspace.data());
    code.run(arguments, workspace.data());
  });
}

}  // namespace mlc::stur
