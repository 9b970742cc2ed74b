#include "job/job.h"

#include <algorithm>
#include <set>

#include "einsum/bind.h"
#include "exec/thread_supply.h"
#include "isa/host.h"
#include "spec/settings.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

void check_operand_count(const Expression& expression, int64_t given, std::string_view what) {
  const int64_t wanted = expression.input_count();
  if (given == wanted) return;
  throw Failure(given < wanted ? Cause::TooFewInputs : Cause::TooManyInputs,
                concat("the expression has ", wanted, wanted == 1 ? " operand" : " operands", ", but ", given,
                       " ", what, given == 1 ? " was" : "s were", " given"));
}

/// Calls visit(label, input, axis) for every axis of the inputs, which must have no ellipsis.
template <typename Visit>
void for_each_input_axis(const Expression& expression, const Visit& visit) {
  size_t input = 0;
  for (const Expression::Term& term : expression.terms) {
    if (!term.is_input()) continue;
    for (size_t axis = 0; axis < term.labels.size(); ++axis) visit(term.labels[axis], input, axis);
    ++input;
  }
}

Shapes shapes_from_named_dims(const Expression& expression, NamedDims dims, const OrderedDims& earlier) {
  Shapes listed;
  for_each_input_axis(expression, [&](const std::string& label, size_t input, size_t axis) {
    if (earlier.empty() || dims.contains(label)) return;
    if (listed.empty()) listed = shapes_from_dims(expression, earlier);
    dims[label] = listed[input][axis];
  });
  return shapes_from_dims(expression, std::vector<std::pair<std::string, int64_t>>(dims.begin(), dims.end()));
}

std::optional<Shapes> stated_shapes(const Expression& expression, const Spec& spec) {
  const Sizes& sizes = spec.sizes;
  if (const auto* ordered = std::get_if<OrderedDims>(&sizes)) return shapes_from_dims(expression, *ordered);
  if (const auto* named = std::get_if<NamedDims>(&sizes))
    return shapes_from_named_dims(expression, *named, spec.earlier_dims);
  const auto* shapes = std::get_if<Shapes>(&sizes);
  if (shapes == nullptr) return std::nullopt;
  check_operand_count(expression, std::ssize(*shapes), "shape");
  return *shapes;
}

/// An expression of scalars needs no sizes.
Shapes shapes_without_sizes(const Expression& expression) {
  if (std::ranges::any_of(expression.terms, [](const auto& term) { return !term.labels.empty(); })) {
    throw Failure(Cause::InvalidOption, "the sizes are missing: give --dims, --shapes or --input");
  }
  return Shapes(expression.input_count());
}

/// Raw files are left empty: they have the type that the others settle.
std::vector<ArrayFile> open_described_files(const std::vector<std::string>& names, ArrayOpener& opener) {
  std::vector<ArrayFile> files;
  files.reserve(names.size());
  for (const std::string& name : names)
    files.push_back(is_raw_name(name) ? ArrayFile{name} : opener.open(name));
  return files;
}

DType common_dtype_of(const std::vector<ArrayFile>& files) {
  DType dtype = DType::Float32;
  for (const ArrayFile& file : files) dtype = common_dtype(dtype, natural_dtype(file.header.element));
  return dtype;
}

[[noreturn]] void throw_other_shape(const ArrayFile& file, const Shape& stated) {
  throw Failure(Cause::WrongShape, concat("'", file.name, "' has shape ", format_shape(file.header.shape),
                                          ", but the given sizes make it ", format_shape(stated)));
}

/// Sizes of labels leave a file free to broadcast an axis, as long as another has the label in full.
void check_files_have_shapes(const Job& job, const Shapes& stated) {
  const bool by_label = !std::holds_alternative<Shapes>(job.spec.sizes);
  const auto agrees = [&](int64_t found, int64_t wanted) {
    return found == wanted || (by_label && found == 1);
  };
  for (size_t input = 0; input < stated.size(); ++input) {
    if (!std::ranges::equal(job.shapes[input], stated[input], agrees))
      throw_other_shape(job.files[input], stated[input]);
  }
  if (!by_label) return;
  std::set<std::string_view> in_full;
  for_each_input_axis(job.expression, [&](const std::string& label, size_t input, size_t axis) {
    if (job.shapes[input][axis] == stated[input][axis]) in_full.insert(label);
  });
  for_each_input_axis(job.expression, [&](const std::string& label, size_t input, size_t /*axis*/) {
    if (!in_full.contains(label)) throw_other_shape(job.files[input], stated[input]);
  });
}

/// Completes the raw files, and gives each file's shape.
Shapes settle_files(std::vector<ArrayFile>& files, const std::optional<Shapes>& stated, DType dtype) {
  Shapes shapes;
  for (ArrayFile& file : files) {
    if (is_raw_name(file.name)) {
      if (!stated) {
        throw Failure(Cause::InvalidOption,
                      concat("the raw file '", file.name, "' needs --dims or --shapes"));
      }
      file = open_raw_array(file.name, dtype, (*stated)[shapes.size()]);
    }
    shapes.push_back(file.header.shape);
  }
  return shapes;
}

ArrayFile open_init(const Job& job, ArrayOpener& opener) {
  const std::string& name = job.spec.init;
  ArrayFile file = is_raw_name(name) ? open_raw_array(name, job.dtype, job.output_shape) : opener.open(name);
  if (file.header.shape == job.output_shape) return file;
  throw Failure(Cause::WrongShape, concat("--init: '", name, "' has shape ", format_shape(file.header.shape),
                                          ", but the output has shape ", format_shape(job.output_shape)));
}

}  // namespace

int64_t Job::bytes_of(const Shape& shape) const {
  return checked_multiply(element_count(shape), element_bytes(dtype));
}

bool Job::runs() const { return spec.runs() && host_can_run(target); }

Strides Job::input_strides(size_t input) const {
  return files.empty() || spec.emits() ? row_major_strides(shapes[input]) : files[input].strides();
}

Job make_job(const Spec& spec) {
  if (!spec.expr) throw Failure(Cause::InvalidOption, "no expression given, such as \"ik,kj->ij\"");
  const Machine machine = machine_of(spec);
  Job job{.spec = spec,
          .expression = parse_expression(*spec.expr),
          .target = machine.target,
          .profile = machine.profile,
          .threads = machine.threads};
  if (job.runs()) job.threads = obtainable_threads(job.threads);
  if (!spec.inputs.empty()) check_operand_count(job.expression, std::ssize(spec.inputs), "input file");
  const std::optional<Shapes> stated = stated_shapes(job.expression, spec);

  ArrayOpener opener;
  job.files = open_described_files(spec.inputs, opener);
  job.dtype = spec.dtype.value_or(common_dtype_of(job.files));
  if (!job.files.empty()) {
    job.shapes = settle_files(job.files, stated, job.dtype);
    if (stated) check_files_have_shapes(job, *stated);
  } else {
    job.shapes = stated ? *stated : shapes_without_sizes(job.expression);
  }

  job.tree = bind_shapes(job.expression, job.shapes, spec.strict);
  job.output_shape = job.tree.shape_of(job.tree.root().labels);
  if (!spec.init.empty()) job.init = open_init(job, opener);
  return job;
}

}  // namespace mlc::cli
