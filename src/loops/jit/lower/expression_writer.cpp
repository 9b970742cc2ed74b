#include "loops/jit/lower/expression_writer.h"

#include "codegen/element_function.h"
#include "loops/ir/scalar.h"

namespace mlc::jit {

namespace {

/// The IR lists its functions in the same order.
constexpr ElementFunction element_function_of(Op op) {
  return static_cast<ElementFunction>(static_cast<int>(op) - static_cast<int>(Op::Negate));
}
static_assert(element_function_of(Op::Gelu) == ElementFunction::Gelu);

}  // namespace

VectorMath ExpressionWriter::math_for(Type type) const {
  return {surroundings_.code, {element_of(type), group_.lanes}};
}

bool ExpressionWriter::fits_in_vector(Type type) const {
  return group_.lanes * ir::bytes_of(type) <= surroundings_.code.facts().vector_bytes;
}

bool ExpressionWriter::varies(const Expr& expr) const {
  return group_.lanes > 1 && mentions(expr, surroundings_.lane_variable);
}

ExpressionWriter ExpressionWriter::for_lane(int lane) const {
  const bool is_active = (group_.active.known().value_or(0) >> lane & 1) != 0;
  return {surroundings_, {group_.first + lane}, may_be_unmeant_ || !is_active};
}

ExpressionWriter ExpressionWriter::for_all_lanes() const {
  return {surroundings_, {group_.first}, may_be_unmeant_};
}

ExpressionWriter ExpressionWriter::where(const Truth& truth) const {
  if (group_.lanes == 1) return {surroundings_, group_, true};
  return {surroundings_,
          {group_.first, group_.lanes, logic(Opcode::And, {bits_of(truth)}, {group_.active}).bits,
           group_.reads_rows},
          true};
}

Integer ExpressionWriter::integer(const Expr& expr) const {
  if (group_.lanes > 1) return for_all_lanes().integer(expr);
  const Integer wide = unwrapped_integer(expr);
  return expr.type() == Type::Int32 && expr.op() != Op::Load ? integers_.wrap_to_int32(wide) : wide;
}

Integer ExpressionWriter::unwrapped_integer(const Expr& expr) const {
  if (expr.type() == Type::Bool) return bits(expr);
  switch (expr.op()) {
    case Op::Constant:
      return expr.integer();
    case Op::Variable:
      return expr.name() == surroundings_.lane_variable ? group_.first
                                                        : surroundings_.variables.at(expr.name());
    case Op::Load: {
      const Storage& array = surroundings_.arrays.at(expr.name());
      return array.elements == 0 ? 0 : memory_.load_integer(array, safe_offset(expr));
    }
    case Op::Cast:
      if (!is_real(expr[0].type())) return integer(expr[0]);
      return surroundings_.code.compute(
          Bank::General, {Opcode::Convert, {}, {}, {value(expr[0])}, 0, 0, element_of(expr[0].type())});
    case Op::Select: {
      const ExpressionWriter branch(surroundings_, group_, true);
      return integers_.select(bits(expr[0]), branch.integer(expr[1]), branch.integer(expr[2]));
    }
    default:
      return integer_arithmetic(expr);
  }
}

Integer ExpressionWriter::integer_arithmetic(const Expr& expr) const {
  const Integer left = integer(expr[0]);
  const Integer right = expr.operands().size() > 1 ? integer(expr[1]) : 0;
  switch (expr.op()) {
    case Op::Add:
      return left + right;
    case Op::Subtract:
      return left - right;
    case Op::Multiply:
      return integers_.multiply(left, right);
    case Op::Divide:
      return integers_.divide(left, right);
    case Op::Modulo:
      return integers_.modulo(left, right);
    case Op::Min:
      return integers_.apply(Opcode::Min, left, right);
    case Op::Negate:
      return left * -1;
    case Op::Abs:
      return integers_.apply(Opcode::Max, left, left * -1);
    default:
      return integers_.apply(Opcode::Max, left, right);
  }
}

bool ExpressionWriter::is_inside_array(const Expr& load) const {
  return interval_of(load[0], surroundings_.ranges)
      .is_within(0, surroundings_.arrays.at(load.name()).elements - 1);
}

Integer ExpressionWriter::safe_offset(const Expr& load) const {
  Integer offset = integer(load[0]);
  if (!may_be_unmeant_ || is_inside_array(load)) return offset;
  return integers_.clamp(offset, 0, surroundings_.arrays.at(load.name()).elements - 1);
}

Register ExpressionWriter::value(const Expr& expr) const {
  if (expr.op() == Op::Constant) {
    return is_real(expr.type()) ? math_for(expr.type()).real(expr.real())
                                : math_for(expr.type()).integer(expr.integer());
  }
  if (expr.op() == Op::Load) return load(expr);
  if (group_.lanes > 1 && !varies(expr)) return uniform_value(expr);
  if (is_integer(expr.type()) && group_.lanes == 1) {
    return math_for(expr.type()).apply(Opcode::Move, integers_.in_register(integer(expr)));
  }
  if (expr.type() == Type::Int64 && stride_of(expr, surroundings_.lane_variable))
    return index_in_lanes(expr, Type::Int64);
  if (expr.op() == Op::Cast) return cast(expr);
  return expr.op() == Op::Select ? selection(expr) : arithmetic(expr);
}

Register ExpressionWriter::value_plus(const Expr& expr, Register addend) const {
  const VectorMath math = math_for(expr.type());
  if (expr.op() != Op::Multiply || !is_real(expr.type())) return math.add(value(expr), addend);
  const Register left = value(expr[0]);
  return math.multiply_add(left, value(expr[1]), addend);
}

Register ExpressionWriter::uniform_value(const Expr& expr) const {
  // Where loads broadcast for free, a product of vectors saves the shuffle that one of scalars would need.
  if (expr.op() == Op::Multiply && is_real(expr.type()) && !surroundings_.code.facts().multiplies_by_lane) {
    return arithmetic(expr);
  }
  return math_for(expr.type()).broadcast(for_all_lanes().value(expr));
}

Register ExpressionWriter::lane_by_lane(const Expr& expr) const {
  std::vector<Register> scalars;
  for (int lane = 0; lane < group_.lanes; ++lane) scalars.push_back(for_lane(lane).value(expr));
  return math_for(expr.type()).join(scalars);
}

/// The index has a constant stride.
Register ExpressionWriter::index_in_lanes(const Expr& index, Type type) const {
  const VectorMath math = math_for(type);
  const int64_t stride = *stride_of(index, surroundings_.lane_variable);
  const Register first = math.with_lanes(1).apply(Opcode::Move, integers_.in_register(integer(index)));
  return math.add(math.broadcast(first),
                  math.integers([&](int lane) { return wrapping_multiply(stride, lane); }));
}

Register ExpressionWriter::load(const Expr& expr) const {
  const Storage& array = surroundings_.arrays.at(expr.name());
  if (array.elements == 0) return math_for(expr.type()).integer(0);
  if (!varies(expr)) return memory_.load_broadcast(array, safe_offset(expr), group_.lanes);

  Elements elements{&array, 0, stride_of(expr[0], surroundings_.lane_variable).value_or(0), group_.lanes,
                    group_.active};
  const auto row = group_.reads_rows ? surroundings_.rows.find(expr) : surroundings_.rows.end();
  if (!elements.is_contiguous() && row == surroundings_.rows.end()) return lane_by_lane(expr);
  elements.offset = integer(expr[0]);
  if (!elements.is_contiguous()) {
    const Register column = memory_.load_from_rows(elements, row->second);
    return column ? column : lane_by_lane(expr);
  }
  if (elements.active != all_lanes() && is_inside_array(expr)) elements.active = all_lanes();
  return memory_.load(elements);
}

Register ExpressionWriter::cast(const Expr& expr) const {
  const VectorMath math = math_for(expr.type());
  const Expr& source = expr[0];
  if (group_.lanes == 1 && is_integer(source.type()))
    return math.convert(integers_.in_register(integer(source)), Element::Int64);
  if (is_short_index(source, surroundings_.lane_variable, surroundings_.ranges)) {
    const Register index = index_in_lanes(source, Type::Int32);
    return expr.type() == Type::Int32 ? index : math.convert(index, Element::Int32);
  }
  const Element from = element_of(source.type());
  const bool has_instruction = surroundings_.code.facts().converts(from, element_of(expr.type()));
  return has_instruction && fits_in_vector(source.type()) ? math.convert(value(source), from)
                                                          : lane_by_lane(expr);
}

Register ExpressionWriter::selection(const Expr& expr) const {
  const VectorMath math = math_for(expr.type());
  const Truth condition = truth(expr[0]);
  const Register chosen = where(condition).value(expr[1]);
  const Register otherwise = where(negation({bits_of(condition)})).value(expr[2]);
  return math.select(condition.mask ? condition.mask : math.mask_of(condition.bits), chosen, otherwise);
}

Register ExpressionWriter::arithmetic(const Expr& expr) const {
  const VectorMath math = math_for(expr.type());
  const Op op = expr.op();
  const bool multiplies_slowly = expr.type() == Type::Int64 && !surroundings_.code.facts().multiplies_int64;
  if (is_integer(expr.type()) &&
      (op == Op::Divide || op == Op::Modulo || (op == Op::Multiply && multiplies_slowly))) {
    return lane_by_lane(expr);
  }
  if (op == Op::Add && expr[0].op() == Op::Multiply && expr[1].op() != Op::Multiply)
    return value_plus(expr[0], value(expr[1]));
  const Register a = value(expr[0]);
  switch (op) {
    case Op::Add:
      return value_plus(expr[1], a);
    case Op::Subtract:
      return math.subtract(a, value(expr[1]));
    case Op::Multiply:
      return math.multiply(a, value(expr[1]));
    case Op::Divide:
      return math.divide(a, value(expr[1]));
    case Op::Min:
      return math.extreme(Opcode::Min, value(expr[1]), a);
    case Op::Max:
      return math.extreme(Opcode::Max, value(expr[1]), a);
    default:
      return apply_function(math, element_function_of(op), a);
  }
}

}  // namespace mlc::jit
