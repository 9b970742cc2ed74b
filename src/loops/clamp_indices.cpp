#include "loops/clamp_indices.h"

#include <algorithm>

#include "loops/ir/simplify.h"

namespace mlc::ir {
namespace {

class IndexClamper {
 public:
  void declare(const std::vector<Array>& arrays) {
    for (const Array& array : arrays) shapes_[array.name] = array.shape;
  }

  void clamp(Body& body) {
    for (Stmt& stmt : body) {
      if (auto* loop = stmt.as<For>()) {
        clamp_loads(loop->begin);
        clamp_loads(loop->end);
        is_from_data_[loop->variable] = depends_on_data(loop->begin) || depends_on_data(loop->end);
      } else if (auto* store = stmt.as<Store>(); store && is_empty(store->array)) {
        stmt = Block();
      } else if (store) {
        for (Expr& index : store->indices) clamp_loads(index);
        store->indices = clamped(store->array, store->indices);
        clamp_loads(store->value);
      } else if (auto* branch = stmt.as<If>()) {
        clamp_loads(branch->condition);
      } else {
        declare(stmt.as<Block>()->locals);
      }
      if (Body* inner = body_of(stmt)) clamp(*inner);
    }
  }

 private:
  void clamp_loads(Expr& expr) const {
    expr = rewrite(expr, [&](const Expr& node) {
      if (node.op() != Op::Load) return node;
      return is_empty(node.name()) ? Expr::constant(node.type(), 0)
                                   : node.with_operands(clamped(node.name(), node.operands()));
    });
  }

  std::vector<Expr> clamped(const std::string& array, std::vector<Expr> indices) const {
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if (depends_on_data(indices[axis]))
        indices[axis] = simplify(max(min(indices[axis], shapes_.at(array)[axis] - 1), 0));
    }
    return indices;
  }

  bool is_empty(const std::string& array) const { return std::ranges::count(shapes_.at(array), Expr(0)) > 0; }

  bool depends_on_data(const Expr& expr) const {
    if (expr.op() == Op::Variable)
      return is_from_data_.contains(expr.name()) && is_from_data_.at(expr.name());
    return expr.op() == Op::Load || std::ranges::any_of(expr.operands(), [&](const Expr& operand) {
             return depends_on_data(operand);
           });
  }

  std::map<std::string, std::vector<Expr>> shapes_;
  /// For each loop, whether its bounds are.
  std::map<std::string, bool> is_from_data_;
};

}  // namespace

Program clamp_data_dependent_indices(Program program) {
  IndexClamper clamper;
  clamper.declare(program.arrays);
  clamper.clamp(program.body);
  return program;
}

}  // namespace mlc::ir
