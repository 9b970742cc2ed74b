#include "runtime/compiled_einsum.h"

#include <algorithm>
#include <cmath>

#include "einsum/layout/labels.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

/// The given strides, checked. Where a stride is never used, which lets it be anything, the row-major one.
Strides settled_strides(const Strides& given, const Shape& shape, DType dtype, std::string_view tensor) {
  if (!given.empty() && given.size() != shape.size()) {
    throw Failure(Cause::InvalidOption,
                  concat(tensor, " has shape ", format_shape(shape), " but ", given.size(),
                         given.size() == 1 ? " stride" : " strides", "; give one for each axis, or none"));
  }
  Strides strides = row_major_strides(shape);
  const bool is_empty = element_count(shape) == 0;
  for (size_t axis = 0; axis < given.size(); ++axis) {
    if (shape[axis] > 1 && !is_empty) strides[axis] = given[axis];
  }
  reach_of(shape, strides, dtype);  // Refuses a tensor that is too large to address.
  return strides;
}

void settle_input(const Tree& tree, const Tree::Node& leaf, DType result, InputForm& form) {
  const DType dtype = form.dtype.value_or(result);
  if (!can_widen(dtype, result)) {
    throw Failure(Cause::InvalidOption,
                  concat("operand ", leaf.input, " is ", name_of(dtype), ", which the ",
                         name_of(sum_type_of(result)), " sums of this result cannot hold"));
  }
  form.dtype = dtype;
  form.strides =
      settled_strides(form.strides, tree.shape_of(leaf.labels), dtype, concat("operand ", leaf.input));
}

void settle_tensors(const Tree& tree, CompileOptions& options) {
  options.inputs.resize(std::ranges::count_if(tree.nodes, &Tree::Node::is_leaf));
  for (const Tree::Node& node : tree.nodes) {
    if (node.is_leaf()) settle_input(tree, node, options.dtype, options.inputs[node.input]);
  }
  const Shape shape = tree.shape_of(tree.root().labels);
  options.output_strides = settled_strides(options.output_strides, shape, options.dtype, "the output");
  if (axes_nest(shape, options.output_strides)) return;
  throw Failure(Cause::InvalidOption,
                concat("the output's elements may overlap one another: with shape ", format_shape(shape),
                       " and strides ", join(options.output_strides, ","),
                       ", an axis does not step over the axes of smaller stride"));
}

void check_factor(std::string_view name, std::complex<double> factor, DType dtype) {
  if (factor.imag() != 0 && !is_complex(dtype)) {
    throw Failure(Cause::InvalidOption,
                  concat(name, " has an imaginary part, but the elements are ", name_of(dtype)));
  }
  // Beyond 53 digits, the number that was meant may have been rounded on its way here.
  const int digits = std::min(facts_of(dtype).digits, facts_of(DType::Float64).digits);
  const double real = factor.real();
  const bool fits = std::abs(real) < std::ldexp(1.0, digits) || real == INT32_MIN;
  if (is_integer(dtype) && !(real == std::trunc(real) && fits)) {
    throw Failure(Cause::InvalidOption, concat(name, " must be a whole number of less than 2^", digits,
                                               " in size, since the elements are ", name_of(dtype)));
  }
}

CompileOptions settled_options(const Tree& tree, CompileOptions options) {
  Touches& touches = options.touches;
  check_factor("alpha", touches.alpha.value(), options.dtype);
  check_factor("beta", touches.beta.value(), options.dtype);
  // Not a product with 0, which would keep a NaN that the output happens to hold.
  if (touches.beta.value() == 0.0) touches.first = Touch::Zero;
  if (touches.first == Touch::Zero) touches.beta = {};
  settle_tensors(tree, options);
  return options;
}

/// Whether the tree is a single operation that sums nothing.
bool is_element_wise(const Tree& tree) {
  const auto is_kept = [&](Label label) { return contains(tree.root().labels, label); };
  return tree.nodes.size() == tree.root().operands.size() + 1 && tree.root().operands.size() <= 2 &&
         std::ranges::all_of(tree.nodes,
                             [&](const auto& node) { return std::ranges::all_of(node.labels, is_kept); });
}

[[noreturn]] void throw_null_data(std::string_view tensor) {
  throw Failure(Cause::InvalidOption, concat("the data of ", tensor, " is a null pointer"));
}

}  // namespace

CompiledEinsum::CompiledEinsum(Tree tree, CompileOptions options, std::vector<PassRecord>* passes)
    : tree_(std::move(tree)),
      options_(settled_options(tree_, std::move(options))),
      direct_(Route::Kind::Direct, tree_, options_, passes),
      inputs_(options_.inputs.size()),
      output_reach_(reach_of(tree_.shape_of(tree_.root().labels), options_.output_strides, options_.dtype)) {
  const bool is_one_pass = is_element_wise(tree_);
  for (const Tree::Node& node : tree_.nodes) {
    if (!node.is_leaf()) continue;
    const InputForm& form = options_.inputs[node.input];
    const DType dtype = form.dtype.value_or(options_.dtype);
    if (form.is_constant) constants_.push_back(node.input);
    inputs_[node.input] = {.reach = reach_of(tree_.shape_of(node.labels), form.strides, dtype),
                           .works_in_place = is_one_pass && node.labels == tree_.root().labels &&
                                             form.strides == options_.output_strides &&
                                             dtype == options_.dtype};
  }
}

void CompiledEinsum::prepare(std::span<const void* const> inputs) const {
  check_compiled_input_count(inputs_.size(), inputs.size());
  if (constants_.empty()) return;
  bind_constants(inputs);
  direct_.prepare(inputs);
}

void CompiledEinsum::bind_constants(std::span<const void* const> inputs) const {
  for (const size_t number : constants_) {
    if (inputs[number] == nullptr && !inputs_[number].reach.is_empty())
      throw_null_data(concat("operand ", number));
  }
  const std::vector<const void*>& bound =
      bound_.get([&] { return std::make_unique<std::vector<const void*>>(inputs.begin(), inputs.end()); });
  for (const size_t number : constants_) {
    if (inputs[number] == bound[number]) continue;
    throw Failure(Cause::InvalidOption,
                  concat("operand ", number, " is constant, but its data is not where it was"));
  }
}

void CompiledEinsum::execute(std::span<const void* const> inputs, void* output,
                             std::span<double> step_seconds) const {
  check_compiled_input_count(inputs_.size(), inputs.size());
  const bool is_indirect = needs_temporary(inputs, output);
  if (!constants_.empty()) {
    for (const size_t number : constants_) {
      if (!overlaps(inputs[number], inputs_[number].reach, output, output_reach_)) continue;
      throw Failure(Cause::InvalidOption,
                    concat("operand ", number, " is constant, but the output overlaps it"));
    }
    bind_constants(inputs);
  }
  if (is_indirect) {
    route_through_temporary().run(inputs, output, {});
  } else {
    direct_.run(inputs, output, step_seconds);
  }
}

bool CompiledEinsum::needs_temporary(std::span<const void* const> inputs, const void* output) const {
  if (output == nullptr && !output_reach_.is_empty()) throw_null_data("the output");
  bool is_needed = false;
  for (size_t number = 0; number < inputs.size(); ++number) {
    const Input& input = inputs_[number];
    if (inputs[number] == nullptr && !input.reach.is_empty()) throw_null_data(concat("operand ", number));
    if (inputs[number] == output && input.works_in_place) continue;
    is_needed = is_needed || overlaps(inputs[number], input.reach, output, output_reach_);
  }
  return is_needed;
}

const Route& CompiledEinsum::route_through_temporary() const {
  return through_temporary_.get(
      [&] { return std::make_unique<Route>(Route::Kind::ThroughTemporary, tree_, options_); });
}

void CompiledEinsum::warm_workspace() const {
  direct_.workspaces().lend([&](std::byte* workspace) {
    if (workspace != nullptr) std::fill_n(workspace, workspace_bytes(), std::byte{});
  });
}

void CompiledEinsum::trim_workspaces() const {
  direct_.workspaces().trim();
  if (const Route* route = through_temporary_.if_made()) route->workspaces().trim();
}

void check_compiled_input_count(size_t compiled, size_t given) {
  if (given == compiled) return;
  throw Failure(given < compiled ? Cause::TooFewInputs : Cause::TooManyInputs,
                concat("the einsum was compiled for ", compiled, compiled == 1 ? " input" : " inputs",
                       ", but was given ", given));
}

}  // namespace mlc
