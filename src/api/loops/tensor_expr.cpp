#include "api/loops/internals.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::loops {

using detail::ExprState;
using detail::Internals;
using detail::TensorState;
using detail::valid;

namespace {

/// The tensor that `define` describes. Whatever goes wrong, the message names it.
template <typename Define>
TensorExpr make_tensor(const std::string& name, const Define& define) {
  return Internals::make<TensorExpr>([&](TensorState& state) {
    if (name.empty()) throw Failure(Cause::InvalidProgram, "a tensor has no name");
    detail::in_tensor(name, [&] {
      ir::TensorDefinition tensor{.array = {name}};
      define(tensor);
      if (tensor.array.type == ir::Type::Bool) {
        throw Failure(Cause::WrongType, "a tensor cannot hold bool; cast it to a number");
      }
      state.tensor = ir::define_tensor(std::move(tensor));
    });
  });
}

TensorExpr declare_tensor(const std::string& name, Type type, const std::vector<Expr>& shape,
                          ir::Array::Role role) {
  return make_tensor(name, [&](ir::TensorDefinition& tensor) {
    tensor.array.type = detail::to_internal(type);
    tensor.array.role = role;
    for (const Expr& extent : shape)
      tensor.array.shape.push_back(detail::to_position(extent, "an extent", tensor.uses));
  });
}

const ir::Array& array_of(const TensorExpr& tensor) {
  static const ir::Array kNone;
  const ir::SharedTensor& definition = Internals::state_of(tensor).tensor;
  return definition ? definition->array : kNone;
}

}  // namespace

Expr TensorExpr::at(const std::vector<Expr>& indices) const {
  return Internals::make<Expr>([&](ExprState& element) {
    const ir::SharedTensor& tensor = valid(*this).tensor;
    const ir::Array& array = tensor->array;
    if (indices.size() != array.shape.size()) {
      throw Failure(Cause::WrongShape,
                    concat("'", array.name, "' has rank ", array.shape.size(), ", but is given ",
                           indices.size(), indices.size() == 1 ? " index" : " indices"));
    }
    std::vector<ir::Expr> positions;
    const std::string role = concat("an index of '", array.name, "'");
    for (const Expr& index : indices) positions.push_back(detail::to_position(index, role, element.uses));
    element.uses.tensors.insert(tensor);
    element.expr = ir::Expr::load(array.name, array.type, std::move(positions));
  });
}

std::string TensorExpr::name() const { return array_of(*this).name; }
Type TensorExpr::type() const { return detail::to_public(array_of(*this).type); }
Error TensorExpr::error() const { return Internals::state_of(*this).error; }

std::vector<Expr> TensorExpr::shape() const {
  std::vector<Expr> shape;
  for (const ir::Expr& extent : array_of(*this).shape) {
    shape.push_back(Internals::make<Expr>([&](ExprState& state) {
      state.expr = extent;
      for (const std::string& symbol : valid(*this).tensor->uses.symbols) {
        if (mentions(extent, symbol)) state.uses.symbols.insert(symbol);
      }
    }));
  }
  return shape;
}

TensorExpr placeholder(const std::string& name, Type type, const std::vector<Expr>& shape) {
  return declare_tensor(name, type, shape, ir::Array::Role::Input);
}

TensorExpr output(const std::string& name, Type type, const std::vector<Expr>& shape) {
  return declare_tensor(name, type, shape, ir::Array::Role::Output);
}

TensorExpr temporary(const std::string& name, Type type, const std::vector<Expr>& shape) {
  return declare_tensor(name, type, shape, ir::Array::Role::Temporary);
}

TensorExpr compute(const std::string& name, const std::vector<Axis>& axes, const Expr& value) {
  return make_tensor(name, [&](ir::TensorDefinition& tensor) {
    for (const Axis& axis : axes) {
      const detail::AxisState& range = detail::valid_range(axis);
      if (range.axis.begin != 0) {
        throw Failure(Cause::InvalidProgram,
                      concat("the axis '", range.axis.name, "' must start at 0, as indices do"));
      }
      tensor.axes.push_back(range.axis);
      tensor.array.shape.push_back(range.axis.end);
      tensor.uses.add(range.uses);
    }
    tensor.value = valid(value).expr;
    tensor.array.type = tensor.value->type();
    tensor.uses.add(valid(value).uses);
  });
}

}  // namespace mlc::loops
