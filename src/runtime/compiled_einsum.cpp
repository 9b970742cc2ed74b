#include "runtime/compiled_einsum.h"

#include <algorithm>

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

void settle_strides(const Tree& tree, CompileOptions& options) {
  options.input_strides.resize(std::ranges::count_if(tree.nodes, &Tree::Node::is_leaf));
  for (const Tree::Node& node : tree.nodes) {
    if (!node.is_leaf()) continue;
    Strides& strides = options.input_strides[node.input];
    strides =
        settled_strides(strides, tree.shape_of(node.labels), options.dtype, concat("operand ", node.input));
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
  if (factor.imag() == 0 || is_complex(dtype)) return;
  throw Failure(Cause::InvalidOption,
                concat(name, " has an imaginary part, but the elements are ", name_of(dtype)));
}

CompileOptions settled_options(const Tree& tree, CompileOptions options, const Scaling& scaling) {
  check_factor("alpha", scaling.alpha, options.dtype);
  check_factor("beta", scaling.beta, options.dtype);
  // Not a product with 0, which would keep a NaN that the output happens to hold.
  if (scaling.beta == 0.0) options.touches.first = Touch::Zero;
  settle_strides(tree, options);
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

CompiledEinsum::CompiledEinsum(Tree tree, CompileOptions options, Scaling scaling,
                               std::vector<PassRecord>* passes)
    : tree_(std::move(tree)),
      options_(settled_options(tree_, std::move(options), scaling)),
      scaling_(scaling),
      direct_(Route::Kind::Direct, tree_, options_, scaling_, passes),
      inputs_(options_.input_strides.size()),
      output_reach_(reach_of(tree_.shape_of(tree_.root().labels), options_.output_strides, options_.dtype)) {
  const bool is_one_pass = is_element_wise(tree_) && !direct_.scales_output();
  for (const Tree::Node& node : tree_.nodes) {
    if (!node.is_leaf()) continue;
    const Strides& strides = options_.input_strides[node.input];
    inputs_[node.input] = {.reach = reach_of(tree_.shape_of(node.labels), strides, options_.dtype),
                           .works_in_place = is_one_pass && node.labels == tree_.root().labels &&
                                             strides == options_.output_strides};
  }
}

void CompiledEinsum::execute(std::span<const void* const> inputs, void* output,
                             std::span<double> step_seconds) const {
  check_compiled_input_count(inputs_.size(), inputs.size());
  if (needs_temporary(inputs, output)) {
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
      [&] { return std::make_unique<Route>(Route::Kind::ThroughTemporary, tree_, options_, scaling_); });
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
