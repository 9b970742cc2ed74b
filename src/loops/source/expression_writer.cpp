#include "loops/source/expression_writer.h"

#include <array>
#include <cmath>

#include "loops/ir/print.h"
#include "loops/ir/simplify.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

constexpr int kSelectBinding = -1;

std::string real_literal(Type type, double value) {
  if (std::isfinite(value)) return concat(format_real(type, value), type == Type::Float32 ? "f" : "");
  const std::string_view macro = std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
  return type == Type::Float32 ? std::string(macro) : concat("double(", macro, ')');
}

std::string literal_of(const Expr& constant) {
  if (is_real(constant.type())) return real_literal(constant.type(), constant.real());
  if (constant.integer() == INT64_MIN) return "INT64_MIN";
  return constant.integer() == INT32_MIN ? "INT32_MIN" : to_string(constant);
}

std::string integer_helper_of(Op op) {
  if (op == Op::Add) return "add";
  if (op == Op::Multiply) return "mul";
  if (op == Op::Divide) return "div";
  return op == Op::Modulo ? "mod" : "sub";
}

}  // namespace

std::string_view cpp_name_of(Type type) {
  constexpr std::array<std::string_view, 5> kNames = {"bool", "int32_t", "int64_t", "float", "double"};
  return kNames[static_cast<size_t>(type)];
}

ExpressionWriter::ExpressionWriter(SourceFile& file, const Program& program)
    : file_(file), facts_(ranges_of_symbols(program)) {
  for (const Array& array : program.arrays) declare(array);
}

std::string ExpressionWriter::element(const std::string& array, const std::vector<Expr>& indices) {
  const std::vector<Expr>& shape = arrays_.at(array).shape;
  Expr offset = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis) offset = offset * shape[axis] + indices[axis];
  return concat(file_.identifiers().of_array(array), '[', position(offset), ']');
}

Expr ExpressionWriter::element_count(const Array& array) const {
  Expr count = 1;
  for (const Expr& extent : array.shape) count = count * simplify(max(extent, 0), facts_);
  return count;
}

ExpressionWriter::Text ExpressionWriter::write(const Expr& expr, Use use) {
  switch (expr.op()) {
    case Op::Constant:
      return {literal_of(expr), kUnaryBinding};
    case Op::Variable:
      return {file_.identifiers().of_variable(expr.name()), kTightestBinding};
    case Op::Load:
      return {element(expr.name(), expr.operands()), kTightestBinding};
    case Op::Cast:
      return call(std::string(cpp_name_of(expr.type())), expr.operands(), Use::Value);
    case Op::Select:
      return write_select(expr, use);
    default:
      if (binding_of(expr.op()) < kTightestBinding) return write_operator(expr, use);
      const std::string name(name_of(expr.op()));
      const bool is_standard = is_real(expr.type()) && is_listed(name, " abs erf exp log sqrt tanh ");
      return call(is_standard ? "std::" + name : file_.helper(name), expr.operands(), use);
  }
}

std::string ExpressionWriter::operand(const Expr& expr, Use use, int least_binding) {
  const Text written = write(expr, use);
  return written.binding < least_binding ? concat('(', written.text, ')') : written.text;
}

ExpressionWriter::Text ExpressionWriter::call(const std::string& function, const std::vector<Expr>& arguments,
                                              Use use) {
  const auto write_argument = [&](const Expr& argument) { return write(argument, use).text; };
  return {concat(function, '(', join(arguments, ", ", write_argument), ')'), kTightestBinding};
}

ExpressionWriter::Text ExpressionWriter::write_select(const Expr& expr, Use use) {
  const std::string condition = operand(expr[0], use, 0);
  std::string then = operand(expr[1], use, 0);
  // A choice between two small literals would be an int.
  if (expr.type() == Type::Int64 && expr[1].as_integer() && expr[2].as_integer())
    then = concat("int64_t{", then, '}');
  return {concat(condition, " ? ", then, " : ", operand(expr[2], use, kSelectBinding)), kSelectBinding};
}

ExpressionWriter::Text ExpressionWriter::write_operator(const Expr& expr, Use use) {
  const Op op = expr.op();
  if (needs_helper(expr, use)) {
    const Expr zero = Expr::constant(expr.type(), 0);
    return call(file_.helper(integer_helper_of(op)),
                op == Op::Negate ? std::vector{zero, expr[0]} : expr.operands(), use);
  }
  const int binding = binding_of(op);
  if (binding == kUnaryBinding)
    return {concat(name_of(op), operand(expr[0], use, kTightestBinding)), binding};
  // Compilers warn of && within || unless it has parentheses.
  const int least = op == Op::Or && expr[0].op() != Op::Or ? binding + 2 : binding;
  const std::string left = operand(expr[0], use, least);
  return {concat(left, ' ', name_of(op), ' ', operand(expr[1], use, binding + (op == Op::Or ? 2 : 1))),
          binding};
}

bool ExpressionWriter::needs_helper(const Expr& expr, Use use) const {
  if (!is_integer(expr.type())) return false;
  const Ranges& ranges = facts_.ranges();
  if (expr.op() == Op::Divide || expr.op() == Op::Modulo) {
    return interval_of(expr[0], ranges).lowest < 0 || interval_of(expr[1], ranges).lowest <= 0;
  }
  if (expr.type() == Type::Int32) return true;
  if (use == Use::Position && !contains(expr, Op::Load)) return false;
  return interval_of(expr, ranges) == Interval();
}

}  // namespace mlc::ir
