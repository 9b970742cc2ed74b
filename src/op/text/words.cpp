#include "op/text/words.h"

#include "support/text.h"

namespace mlc {

Words::Words(const OperationPlan& plan, const UserNames& names)
    : roles(plan.main.op, plan.main.schedule.lanes),
      nest(roles, plan.main.schedule),
      names_(fused_names(plan.members, names)) {}

std::string Words::tensor(Operand operand) const {
  return operand == kC && nest.partials > 1 ? "partial" : names_.tensors[roles.turned(operand)];
}

std::string Words::indexed(const std::string& name, Operand operand) const {
  const AxisList axes = reversed(roles.memory_orders[operand]);
  return concat(name, '[', join(axes, ",", [&](int each) { return axis(each); }), ']');
}

std::string Words::element(Operand operand) const { return indexed(tensor(operand), operand); }

std::string Words::term() const {
  const auto factor = [&](Operand input) {
    return roles.op.types.conjugated[input] ? concat("conj(", element(input), ')') : element(input);
  };
  if (!roles.op.has(kB)) return roles.op.has(kA) ? factor(kA) : "0";
  const bool a_is_first = tensor(kA) < tensor(kB);
  return concat(factor(a_is_first ? kA : kB), " * ", factor(a_is_first ? kB : kA));
}

std::string Words::box(Operand operand, const Extents& extents) const {
  AxisList axes = reversed(roles.memory_orders[operand]);
  std::erase_if(axes, [&](int each) { return extents[each] == 1; });
  if (axes.empty()) return "1 element";
  return join(axes, " × ", [&](int each) { return concat(extents[each], ' ', axis(each)); });
}

std::string Words::formula(Touches touches, bool of_partial_sum) const {
  AxisList sums = nest.axis_order();
  std::erase_if(sums, [&](int each) { return !roles.op.axes[each].is_sum(); });
  const std::string result = of_partial_sum ? element(kC) : indexed(names_.tensors[kC], kC);
  std::string value = term();
  if (!sums.empty())
    value = concat("the sum over ", join(sums, ", ", [&](int each) { return axis(each); }), " of ", value);
  return concat(result, " = ", formula_of(touches, result, value));
}

}  // namespace mlc
