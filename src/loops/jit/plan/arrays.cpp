#include <algorithm>
#include <utility>

#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/plan/passes.h"

namespace mlc::jit {
namespace {

/// A longer vectorized loop with locals runs as a serial one.
constexpr int64_t kMostPassesWithLocals = 4096;

class LocalLifter {
 public:
  explicit LocalLifter(ir::Program& program)
      : arrays_(program.arrays), in_use_(arrays_touched(program.body)) {
    lift(program.body, {});
  }

  std::set<std::string> per_thread;

 private:
  void lift(Body& body, const Ranges& ranges) {
    for (ir::Stmt& stmt : body) {
      if (auto* block = stmt.as<ir::Block>()) {
        for (const ir::Array& local : std::exchange(block->locals, {})) lift(local, block->body, ranges);
      }
      if (For* loop = stmt.as<For>()) {
        around_.push_back(loop);
        lift(loop->body, ranges_inside(*loop, ranges));
        around_.pop_back();
      } else if (Body* inner = body_of(stmt)) {
        lift(*inner, ranges);
      }
    }
  }

  void lift(const ir::Array& local, Body& body, const Ranges& ranges) {
    const auto is_taken = [&](const std::string& name) {
      return std::ranges::count(arrays_, name, &ir::Array::name) > 0 ||
             (name != local.name && in_use_.contains(name));
    };
    ir::Array array{local.name, local.type};
    while (is_taken(array.name)) array.name += '\'';
    for (const Expr& extent : local.shape)
      array.shape.emplace_back(std::max<int64_t>(interval_of(extent, ranges).highest, 0));

    std::optional<Expr> lane;
    for (For* loop : around_) {
      if (loop->kind == LoopKind::Parallel) per_thread.insert(array.name);
      if (loop->kind != LoopKind::Vectorized) continue;
      if (has_plain_bounds(*loop) && most_passes(*loop, ranges) <= kMostPassesWithLocals) {
        array.shape.emplace_back(most_passes(*loop, ranges));
        lane = Expr::variable(loop->variable) - loop->begin;
      } else {
        loop->kind = LoopKind::Serial;
      }
    }
    body = map_accesses(std::move(body), [&](std::string& name, std::vector<Expr>& indices) {
      if (name != local.name) return;
      name = array.name;
      if (lane) indices.push_back(*lane);
    });
    arrays_.push_back(std::move(array));
  }

  std::vector<ir::Array>& arrays_;
  std::set<std::string> in_use_;
  std::vector<For*> around_;
};

Body without_blocks(Body body) {
  Body result;
  for (ir::Stmt& stmt : body) {
    if (Body* inner = body_of(stmt)) *inner = without_blocks(std::move(*inner));
    if (auto* block = stmt.as<ir::Block>()) {
      std::ranges::move(block->body, std::back_inserter(result));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  return result;
}

}  // namespace

std::set<std::string> lift_locals(ir::Program& program) { return LocalLifter(program).per_thread; }

Body flatten(Body body, const std::vector<ir::Array>& arrays) {
  std::map<std::string, Shape> shapes;
  for (const ir::Array& array : arrays) shapes[array.name] = constant_shape(array);
  return map_accesses(without_blocks(std::move(body)),
                      [&](const std::string& name, std::vector<Expr>& indices) {
                        Expr offset;
                        for (size_t axis = 0; const int64_t extent : shapes.at(name))
                          offset = offset * extent + indices[axis++];
                        indices = {offset};
                      });
}

}  // namespace mlc::jit
