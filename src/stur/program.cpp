#include "stur/program.h"

#include <algorithm>

#include "stur/sets/algebra.h"
#include "support/arithmetic.h"
#include "support/scanner.h"
#include "support/text.h"
#include "support/unicode.h"

namespace mlc::stur {

const Tensor& Program::tensor(const std::string& name) const {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  ensure(found != tensors.end(), "the program has a tensor of this name");
  return *found;
}

std::string Program::locate(Position position) const {
  return concat(file_name, ':', std::ranges::count(std::string_view(text).substr(0, position), '\n') + 1);
}

void Program::refuse(Position position, const std::string& message) const {
  std::string_view line = text;
  const std::string_view before = line.substr(0, position);
  const size_t start = before.rfind('\n') + 1;
  line = line.substr(start, line.find('\n', start) - start);
  const std::u32string characters = decode_utf8(line).characters;
  const size_t column = std::min(decode_utf8(before.substr(start)).characters.size(), characters.size());
  Scanner(encode_utf8(characters))
      .fail_at(column, Cause::InvalidExpression, concat(locate(position), ':', column + 1, ": ", message));
}

void visit_factors(const std::vector<Product>& products, const std::function<void(const Factor&)>& visitor) {
  for (const Product& product : products) {
    for (const Factor& factor : product.factors) {
      visitor(factor);
      if (const auto* call = std::get_if<Call>(&factor.value)) {
        visit_factors(call->argument, visitor);
        visit_factors(call->second, visitor);
      }
    }
  }
}

Names names_used_by(const Call& call) {
  Names names;
  const auto add_compared = [&](const std::vector<Comparison>& comparisons) {
    for (const Comparison& comparison : comparisons) names = joined(names, names_in({comparison.holds}));
  };
  add_compared(call.range);
  for (const auto* sum : {&call.argument, &call.second}) {
    for (const Product& product : *sum) {
      add_compared(product.comparisons);
      for (const Factor& factor : product.factors) {
        if (const auto* access = std::get_if<Access>(&factor.value)) names = joined(names, access->indices);
        if (const auto* inner = std::get_if<Call>(&factor.value))
          names = joined(names, names_used_by(*inner));
      }
    }
  }
  return names;
}

std::set<std::string> tensors_read_by(const Tensor& tensor) {
  std::set<std::string> read;
  if (!tensor.definition) return read;
  visit_factors(tensor.definition->products, [&](const Factor& factor) {
    if (const auto* access = std::get_if<Access>(&factor.value)) read.insert(access->tensor);
  });
  return read;
}

std::vector<const Tensor*> needed_tensors(const Program& program) {
  std::vector<const Tensor*> needed;
  std::set<std::string> read;
  for (auto tensor = program.tensors.rbegin(); tensor != program.tensors.rend(); ++tensor) {
    if (!tensor->is_output && !read.contains(tensor->name)) continue;
    needed.push_back(&*tensor);
    read.merge(tensors_read_by(*tensor));
  }
  std::ranges::reverse(needed);
  return needed;
}

int64_t value_of(const ir::Expr& integer, const ir::Sizes& values) {
  using enum ir::Op;
  if (integer.op() == Constant) return integer.integer();
  if (integer.op() == Variable) return values.at(integer.name());
  const int64_t left = value_of(integer[0], values);
  if (integer.op() == Negate) return -left;
  return apply_to_integers(integer.op(), left, value_of(integer[1], values));
}

int64_t apply_to_integers(ir::Op op, int64_t left, int64_t right) {
  const auto remainder = [&] { return (left % right + right) % right; };
  switch (op) {
    case ir::Op::Add:
      return checked_add(left, right);
    case ir::Op::Subtract:
      return checked_add(left, -right);
    case ir::Op::Multiply:
      return checked_multiply(left, right);
    case ir::Op::Divide:
      return right == 0 ? 0 : (left - remainder()) / right;
    case ir::Op::Modulo:
      return right == 0 ? 0 : remainder();
    case ir::Op::Min:
      return std::min(left, right);
    case ir::Op::Max:
      return std::max(left, right);
    case ir::Op::Less:
      return left < right;
    case ir::Op::LessOrEqual:
      return left <= right;
    case ir::Op::Equal:
      return left == right;
    default:
      ensure(op == ir::Op::NotEqual, "STUR has this operation on integers");
      return left != right;
  }
}

Shape shape_of(const Tensor& tensor, const ir::Sizes& sizes) {
  Shape shape;
  for (const ir::Expr& extent : tensor.shape) shape.push_back(value_of(extent, sizes));
  return shape;
}

}  // namespace mlc::stur
