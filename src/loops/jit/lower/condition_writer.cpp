// The part of ExpressionWriter that deals with conditions.

#include "loops/jit/lower/expression_writer.h"

namespace mlc::jit {

Integer ExpressionWriter::bits(const Expr& condition) const { return bits_of(truth(condition)); }

VectorMath ExpressionWriter::math_of_mask(Register mask) const {
  return {surroundings_.code, {surroundings_.code.definition_of(mask).format.element, group_.lanes}};
}

Integer ExpressionWriter::bits_of(const Truth& truth) const {
  return truth.mask ? math_of_mask(truth.mask).bits_of(truth.mask) : truth.bits;
}

ExpressionWriter::Truth ExpressionWriter::truth(const Expr& condition) const {
  if (group_.lanes > 1 && !varies(condition)) return {for_all_lanes().bits(condition) * all_lanes()};
  switch (condition.op()) {
    case Op::Constant:
      return {condition.integer()};
    case Op::Not:
      return negation(truth(condition[0]));
    case Op::NotEqual:
      return negation(truth(Expr::apply(Op::Equal, condition.operands())));
    case Op::And:
      return logic(Opcode::And, truth(condition[0]), truth(condition[1]));
    case Op::Or:
      return logic(Opcode::Or, truth(condition[0]), truth(condition[1]));
    case Op::Select: {
      const Truth chooses = truth(condition[0]);
      const auto branch = [&](const Truth& taken, const Expr& side) {
        return logic(Opcode::And, taken, where(taken).truth(side));
      };
      return logic(Opcode::Or, branch(chooses, condition[1]), branch(negation(chooses), condition[2]));
    }
    default:
      return comparison(condition);
  }
}

ExpressionWriter::Truth ExpressionWriter::logic(Opcode opcode, const Truth& left, const Truth& right) const {
  if (!left.mask && right.mask) return logic(opcode, right, left);
  if (opcode == Opcode::And && !right.mask && right.bits == all_lanes()) return left;
  if (!left.mask) return {integers_.apply(opcode, left.bits, right.bits)};
  const VectorMath math = math_of_mask(left.mask);
  return {0, math.combine_masks(opcode, left.mask, right.mask ? right.mask : math.mask_of(right.bits))};
}

ExpressionWriter::Truth ExpressionWriter::negation(const Truth& truth) const {
  return logic(Opcode::Xor, truth, {all_lanes()});
}

/// The lanes in which first + lane * stride >= 0.
Integer ExpressionWriter::lanes_not_negative(const Integer& first, int64_t stride) const {
  if (stride > 0) return negation({lanes_not_negative(-1 - first, -stride)}).bits;
  if (stride == 0) return integers_.apply(Opcode::Less, -1, first) * all_lanes();
  return integers_.first_lanes(integers_.clamp(integers_.divide(first, -stride) + 1, 0, group_.lanes));
}

ExpressionWriter::Truth ExpressionWriter::comparison(const Expr& expr) const {
  const Type type = expr[0].type();
  const Opcode order = expr.op() == Op::Less ? Opcode::Less : Opcode::LessOrEqual;
  const Opcode opcode = expr.op() == Op::Equal ? Opcode::Equal : order;
  if (group_.lanes == 1 && !is_real(type))
    return {integers_.apply(opcode, integer(expr[0]), integer(expr[1]))};

  if (const auto stride = stride_of_comparison(expr, surroundings_.lane_variable, surroundings_.ranges)) {
    const Integer difference = integer(expr[1]) - integer(expr[0]);
    const Integer is_ordered = lanes_not_negative(difference - (opcode == Opcode::Less ? 1 : 0), *stride);
    if (opcode != Opcode::Equal) return {is_ordered};
    return {integers_.apply(Opcode::And, is_ordered, lanes_not_negative(difference * -1, -*stride))};
  }
  if (fits_in_vector(type)) return {0, math_for(type).compare(opcode, value(expr[0]), value(expr[1]))};
  Integer holds;
  for (int lane = 0; lane < group_.lanes; ++lane)
    holds = holds + for_lane(lane).bits(expr) * (int64_t{1} << lane);
  return {holds};
}

}  // namespace mlc::jit
