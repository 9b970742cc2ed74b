#include "loops/clamp_indices.h"

#include <algorithm>

#include "loops/affine/solver.h"
#include "loops/ir/simplify.h"

namespace mlc::ir {
namespace {

bool is_beyond_analysis(const Expr& expr) {
  return !are_affine({expr.type() == Type::Bool ? expr : is_less(0, expr)});
}

/// `is_blind` says whether a condition or a bound around a place is beyond analysis.
class IndexClamper {
 public:
  /// Returns whether the program needed it.
  bool clamp(Program& program) {
    declare(program.arrays);
    clamp(program.body, false);
    return has_clamped_ ||
           std::ranges::any_of(program.arrays, [&](const Array& array) { return is_empty(array.name); });
  }

 private:
  void declare(const std::vector<Array>& arrays) {
    for (const Array& array : arrays) shapes_[array.name] = array.shape;
  }

  void clamp(Body& body, bool is_blind) {
    for (Stmt& stmt : body) {
      if (auto* loop = stmt.as<For>()) {
        loop->begin = clamp_loads(loop->begin, is_blind);
        loop->end = clamp_loads(loop->end, is_blind);
        facts_.enter(*loop);
        clamp(loop->body, is_blind || is_beyond_analysis(loop->begin) || is_beyond_analysis(loop->end));
        facts_.leave();
      } else if (auto* branch = stmt.as<If>()) {
        branch->condition = clamp_loads(branch->condition, is_blind);
        clamp(branch->body, is_blind || is_beyond_analysis(branch->condition));
      } else if (auto* block = stmt.as<Block>()) {
        declare(block->locals);
        clamp(block->body, is_blind);
      } else if (auto* store = stmt.as<Store>(); !is_empty(store->array)) {
        store->indices = clamp_indices(store->array, store->indices, is_blind);
        store->value = clamp_loads(store->value, is_blind);
      } else {
        stmt = Block();
      }
    }
  }

  Expr clamp_loads(const Expr& expr, bool is_blind) {
    if (expr.op() == Op::Load) {
      if (is_empty(expr.name())) return Expr::constant(expr.type(), 0);
      return expr.with_operands(clamp_indices(expr.name(), expr.operands(), is_blind));
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) {
      const bool is_branch = expr.op() == Op::Select && !operands.empty();
      operands.push_back(clamp_loads(operand, is_blind || (is_branch && is_beyond_analysis(expr[0]))));
    }
    return expr.with_operands(std::move(operands));
  }

  std::vector<Expr> clamp_indices(const std::string& array, std::vector<Expr> indices, bool is_blind) {
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      Expr& index = indices[axis];
      if (!is_blind && !is_beyond_analysis(index)) continue;
      const Expr inner = simplify(clamp_loads(index, is_blind), facts_);
      index = simplify(max(min(inner, shapes_.at(array)[axis] - 1), 0), facts_);
      has_clamped_ = has_clamped_ || index != inner;
    }
    return indices;
  }

  bool is_empty(const std::string& array) const { return std::ranges::count(shapes_.at(array), Expr(0)) > 0; }

  std::map<std::string, std::vector<Expr>> shapes_;
  Facts facts_;
  bool has_clamped_ = false;
};

}  // namespace

bool has_unproved_indices(Program program) { return IndexClamper().clamp(program); }

Program clamp_unproved_indices(Program program) {
  IndexClamper().clamp(program);
  return program;
}

}  // namespace mlc::ir
