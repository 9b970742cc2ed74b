#include "op/operation_check.h"

#include <algorithm>
#include <complex>
#include <span>
#include <vector>

#include "guarded_buffer.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc {
namespace {

template <typename Number>
class Tensor {
 public:
  Tensor(const Operation& op, Operand operand)
      : size_(reach(op, operand, 1) + reach(op, operand, -1) + 1),
        origin_(reach(op, operand, -1)),
        memory_(size_ * element_bytes(op.types.sum)) {
    Random random(operand);
    const auto small = [&] { return static_cast<float>(random.below(7) - 3); };
    for (Number& number : all()) {
      number = small();
      if constexpr (!std::is_floating_point_v<Number>) number.imag(small());
    }
  }

  std::span<Number> all() const { return {memory_.as<Number>(), static_cast<size_t>(size_)}; }
  Number* first() const { return memory_.as<Number>() + origin_; }

 private:
  static int64_t reach(const Operation& op, Operand operand, int direction) {
    int64_t distance = 0;
    for (const Axis& axis : op.axes) {
      distance += std::max<int64_t>(0, (axis.extent - 1) * axis.strides[operand] * direction);
    }
    return distance;
  }

  int64_t size_;
  int64_t origin_;
  GuardedBuffer memory_;
};

template <typename Number>
Number touched(Number value, Touch touch) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (touch == Touch::Relu) return std::max<Number>(value, 0);
  }
  return touch == Touch::Zero ? Number{} : value;
}

template <typename Visit>
void for_each_index(std::span<const Axis> axes, PerOperand<int64_t> at, const Visit& visit) {
  if (axes.empty()) return visit(at);
  for (int64_t index = 0; index < axes.front().extent; ++index) {
    axes.size() == 1 ? visit(at) : for_each_index(axes.subspan(1), at, visit);
    for (const Operand operand : kOperands) at[operand] += axes.front().strides[operand];
  }
}

template <typename Number>
bool agrees(const Operation& op, const RunOperation& run) {
  const Tensor<Number> a(op, kA);
  const Tensor<Number> b(op, kB);
  const Tensor<Number> c(op, kC);
  const Tensor<Number> expected(op, kC);
  std::vector<Axis> axes = op.axes;
  const auto sums = std::ranges::stable_partition(axes, [](const Axis& axis) { return !axis.is_sum(); });
  for_each_index({axes.begin(), sums.begin()}, {}, [&](const PerOperand<int64_t>& start) {
    Number sum = touched(expected.first()[start[kC]], op.touches.first);
    for_each_index(sums, start, [&](const PerOperand<int64_t>& at) {
      if (op.input_count > 0) {
        sum += op.input_count == 2 ? a.first()[at[kA]] * b.first()[at[kB]] : a.first()[at[kA]];
      }
    });
    expected.first()[start[kC]] = touched(sum, op.touches.last);
  });
  run(a.first(), b.first(), c.first());
  return std::ranges::equal(c.all(), expected.all());
}

}  // namespace

bool agrees_with_plain_loops(const Operation& op, const RunOperation& run) {
  switch (op.types.sum) {
    case DType::Float32:
      return agrees<float>(op, run);
    case DType::Float64:
      return agrees<double>(op, run);
    case DType::Complex64:
      return agrees<std::complex<float>>(op, run);
    default:
      return agrees<std::complex<double>>(op, run);
  }
}

OperationProgram::OperationProgram(const OperationPlan& plan, const Machine& machine)
    : builder_(machine.target), lowered(lower(plan, machine, builder_)), executable([&] {
        lowered.write(builder_, {builder_.input(kA), builder_.input(kB), builder_.read(exec::kOutputSlot)},
                      builder_.read(exec::kWorkspaceSlot));
        return builder_.finish();
      }()) {}

void OperationProgram::operator()(const void* a, const void* b, void* c) const {
  executable.run({std::array{a, b}, c, GuardedBuffer(lowered.scratch_bytes()).data()});
}

bool compiles_correctly(const Operation& op, const Machine& machine) {
  const OperationProgram program(plan_operation(op, machine), machine);
  return agrees_with_plain_loops(op, std::cref(program));
}

std::string describe(const Operation& op, Target target) {
  const auto describe_axis = [](const Axis& axis) {
    return concat(axis.extent, "(", join(axis.strides, ","), ")");
  };
  return concat(name_of(target), " ", name_of(op.types.sum), ", ", op.input_count, " inputs, touches ",
                name_of(op.touches.first), "/", name_of(op.touches.last), ": ",
                join(op.axes, " ", describe_axis));
}

}  // namespace mlc
