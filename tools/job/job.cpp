#include "job/job.h"

#include <algorithm>
#include <cfloat>

#include "einsum/bind.h"
#include "exec/thread_supply.h"
#include "isa/host.h"
#include "job/operand_shapes.h"
#include "spec/settings.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

void check_operands_exist(std::string_view option, const OperandSet& listed, const Expression& expression) {
  const int count = expression.input_count();
  if (listed.empty() || *listed.rbegin() < count) return;
  throw Failure(Cause::InvalidOption,
                concat(option, ": there is no operand ", *listed.rbegin(), "; the expression has ",
                       format_count(count, "operand"), ", counted from 0"));
}

void check_range(std::string_view option, std::complex<double> factor, DType dtype) {
  if (facts_of(sum_type_of(dtype)).part != DType::Float32) return;
  const double size = std::max(std::abs(factor.real()), std::abs(factor.imag()));
  if (size == 0 || (size >= FLT_MIN && size <= FLT_MAX)) return;
  throw Failure(Cause::InvalidOption, concat(option, ": ", to_string(Factor(factor)),
                                             " is beyond the range of float32, in which this job is summed"));
}

ArrayFile open_init(const Job& job, ArrayOpener& opener) {
  const std::string& name = job.spec.init;
  ArrayFile file = is_raw_input(name) ? open_raw_array(name, job.dtype, job.output_shape) : opener.open(name);
  const Shape& shape = file.header.shape;
  const bool broadcasts = can_broadcast(shape, job.output_shape);
  if (shape == job.output_shape || (broadcasts && !job.spec.strict)) return file;
  throw Failure(Cause::WrongShape, concat("--init: '", name, "' has shape ", format_shape(shape),
                                          ", but the output has shape ", format_shape(job.output_shape),
                                          broadcasts ? ", and strict mode does not broadcast"
                                                     : ", to which that does not broadcast"));
}

}  // namespace

int64_t Job::input_bytes(size_t input) const {
  return checked_multiply(element_count(shapes[input]), element_bytes(operands[input].dtype));
}

int64_t Job::output_bytes() const {
  return checked_multiply(element_count(output_shape), element_bytes(dtype));
}

bool Job::runs() const { return spec.runs() && host_can_run(target); }

bool Job::has_files() const {
  return std::ranges::any_of(operands, [](const Operand& operand) { return operand.file.has_value(); });
}

InputForm Job::input_form(size_t input) const {
  const Operand& operand = operands[input];
  const auto number = static_cast<int64_t>(input);
  return {
      .strides = operand.file && !spec.emits() ? operand.file->strides() : row_major_strides(shapes[input]),
      .dtype = operand.dtype,
      .is_conjugated = spec.conjugated.contains(number) && is_complex(operand.dtype),
      .is_constant = has_constants() && spec.constant.contains(number)};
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
  check_operands_exist("--conj", spec.conjugated, job.expression);
  check_operands_exist("--constant", spec.constant, job.expression);

  ArrayOpener opener(spec.dtype);
  TypedOperands typed = open_operands(job.expression, spec, opener);
  job.dtype = typed.result;
  check_range("--alpha", spec.alpha, job.dtype);
  check_range("--beta", spec.beta.value_or(0), job.dtype);
  job.operands = std::move(typed.operands);
  job.shapes = settle_shapes(job.expression, spec, job.operands);

  job.tree = bind_shapes(job.expression, job.shapes, spec.strict);
  job.output_shape = job.tree.shape_of(job.tree.root().labels);
  if (!spec.init.empty()) job.init = open_init(job, opener);
  return job;
}

}  // namespace mlc::cli
