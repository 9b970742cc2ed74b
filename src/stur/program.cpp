#include "stur/program.h"

#include <algorithm>

#include "loops/ir/scalar.h"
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
  Names names = names_compared(call.range);
  for (const auto* sum : {&call.argument, &call.second}) {
    for (const Product& product : *sum) {
      names = joined(names, names_compared(product.comparisons));
      for (const Factor& factor : product.factors) {
        if (const auto* access = std::get_if<Access>(&factor.value)) names = joined(names, access->indices);
        if (const auto* inner = std::get_if<Call>(&factor.value))
          names = joined(names, names_used_by(*inner));
      }
    }
  }
  return names;
}

Names names_compared(const std::vector<Comparison>& comparisons) {
  Exprs all;
  for (const Comparison& comparison : comparisons) all.push_back(comparison.holds);
  return names_in(all);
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
  if (op == ir::Op::Add) return checked_add(left, right);
  if (op == ir::Op::Subtract) return checked_add(left, -right);
  if (op == ir::Op::Multiply) return checked_multiply(left, right);
  return ir::calculate(op, ir::Type::Int64, {left}, {right}).integer;
}

Shape shape_of(const Tensor& tensor, const ir::Sizes& sizes) {
  Shape shape;
  for (const ir::Expr& extent : tensor.shape) shape.push_back(value_of(extent, sizes));
  return shape;
}

const Exprs& array_extents_of(const Tensor& tensor) {
  return tensor.packing ? tensor.packing->shape : tensor.shape;
}

Shape array_shape_of(const Tensor& tensor, const ir::Sizes& sizes) {
  return shape_of({.shape = array_extents_of(tensor)}, sizes);
}

}  // namespace mlc::stur
