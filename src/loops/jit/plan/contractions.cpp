#include "loops/jit/plan/contractions.h"

#include <algorithm>
#include <utility>

namespace mlc::jit {
namespace {

using ir::Expr;
using ir::For;
using Loops = std::vector<const For*>;

/// The passes of outer loops that are gone through to learn a nest's shapes: for all its extents together,
/// and failing that, for each alone.
constexpr int64_t kMostJointPasses = 1 << 10;
constexpr int64_t kMostSeparatePasses = 1 << 16;

/// Collects the values that some extents take over the passes of the loops around them.
class ShapeWalk {
 public:
  ShapeWalk(std::vector<Expr> extents, const Loops& around, int64_t budget)
      : extents_(std::move(extents)), budget_(budget) {
    std::vector<Expr> needed = extents_;
    for (auto loop = around.rbegin(); loop != around.rend(); ++loop) {
      if (std::ranges::none_of(needed, [&](const Expr& expr) { return mentions(expr, (*loop)->variable); }))
        continue;
      loops_.insert(loops_.begin(), *loop);
      needed.insert(needed.end(), {(*loop)->begin, (*loop)->end});
    }
  }

  std::optional<std::set<Shape>> shapes() { return walk(0) ? std::optional(shapes_) : std::nullopt; }

 private:
  bool walk(size_t depth) {
    if (depth == loops_.size()) {
      Shape shape;
      for (const Expr& extent : extents_)
        shape.push_back(std::max<int64_t>(substitute(extent, values_).integer(), 0));
      shapes_.insert(std::move(shape));
      return shapes_.size() <= kMostContractionShapes;
    }
    const For& loop = *loops_[depth];
    const std::optional<int64_t> begin = substitute(loop.begin, values_).as_integer();
    const std::optional<int64_t> end = substitute(loop.end, values_).as_integer();
    if (!begin || !end) return false;
    for (int64_t value = *begin; value < *end; ++value) {
      values_[loop.variable] = value;
      if (--budget_ < 0 || !walk(depth + 1)) return false;
    }
    return true;
  }

  std::vector<Expr> extents_;
  Loops loops_;
  int64_t budget_;
  ir::Substitution values_;
  std::set<Shape> shapes_;
};

class ContractionFinder {
 public:
  explicit ContractionFinder(ir::Program& program) : arrays_(program.arrays) { find(program.body, false); }

  std::vector<FoundContraction> found;

 private:
  void find(ir::Body& body, bool is_in_reduction) {
    for (ir::Stmt& stmt : body) {
      if (For* loop = stmt.as<For>()) {
        if (loop->kind == ir::LoopKind::Contraction && take(stmt, is_in_reduction)) continue;
        if (loop->kind == ir::LoopKind::Contraction) loop->kind = ir::LoopKind::Serial;
        around_.push_back(loop);
        find(loop->body, is_in_reduction || loop->is_reduction);
        around_.pop_back();
      } else if (ir::Body* inner = body_of(stmt)) {
        const auto* block = stmt.as<ir::Block>();
        find(*inner, is_in_reduction && (block == nullptr || block->name.empty()));
      }
    }
  }

  bool take(ir::Stmt& nest, bool is_in_reduction) {
    std::optional<DenseContraction> contraction = match_dense_contraction(*nest.as<For>(), arrays_);
    if (!contraction) return false;
    std::optional<std::set<Shape>> shapes = shapes_of(contraction->extents, around_);
    if (!shapes) return false;

    // The nest no longer runs, but the loops that set its initial value are made from it.
    ir::Body retired = {std::move(nest)};
    ir::Store& store = *statements_in<ir::Store>(retired).front();
    if (!is_in_reduction) store.initial.reset();
    if (is_in_reduction && store.update == ir::Update::Add)
      contraction->operation.touches.first = Touch::None;
    const AxisList order = contraction->operation.memory_order(kC);
    const std::vector<For*> loops = statements_in<For>(retired);
    for (For* loop : loops) loop->kind = ir::LoopKind::Serial;
    if (!order.empty()) loops[order.front()]->kind = ir::LoopKind::Vectorized;

    const auto number = std::ssize(found);
    nest = For{"\ncontraction", number, number + 1, ir::LoopKind::Contraction, false, std::move(retired)};
    const bool is_in_fork = std::ranges::count(around_, ir::LoopKind::Parallel, &For::kind) > 0;
    found.push_back({std::move(*contraction), std::move(*shapes), is_in_fork});
    return true;
  }

  const std::vector<ir::Array>& arrays_;
  Loops around_;
};

}  // namespace

std::optional<std::set<Shape>> shapes_of(const std::vector<Expr>& extents, const Loops& around) {
  if (auto joint = ShapeWalk(extents, around, kMostJointPasses).shapes()) return joint;
  std::set<Shape> shapes = {Shape()};
  for (const Expr& extent : extents) {
    const std::optional<std::set<Shape>> values = ShapeWalk({extent}, around, kMostSeparatePasses).shapes();
    if (!values || shapes.size() * values->size() > kMostContractionShapes) return std::nullopt;
    for (const Shape& start : std::exchange(shapes, {})) {
      for (Shape shape : *values) {
        shape.insert(shape.begin(), start.begin(), start.end());
        shapes.insert(std::move(shape));
      }
    }
  }
  return shapes;
}

std::vector<FoundContraction> find_contractions(ir::Program& program) {
  return ContractionFinder(program).found;
}

}  // namespace mlc::jit
