#include "loops/jit/plan/arrays.h"

#include <algorithm>
#include <utility>

#include "loops/jit/lower/lane_analysis.h"

namespace mlc::jit {
namespace {

using ir::Body;
using ir::Expr;

/// A longer vectorized loop with locals runs as a serial one.
constexpr int64_t kMostPassesWithLocals = 4096;

struct Access {
  std::string array;
  std::vector<Expr> indices;
};
using AccessChange = std::function<void(Access&)>;

void change_stores(Body& body, const AccessChange& change) {
  for (ir::Stmt& stmt : body) {
    if (auto* store = stmt.as<ir::Store>()) {
      Access access{store->array, store->indices};
      change(access);
      store->array = access.array;
      store->indices = access.indices;
    } else {
      change_stores(*body_of(stmt), change);
    }
  }
}

void change_accesses(Body& body, const AccessChange& change) {
  const auto change_load = [&](const Expr& expr) {
    if (expr.op() != ir::Op::Load) return expr;
    Access access{expr.name(), expr.operands()};
    change(access);
    return Expr::load(access.array, expr.type(), access.indices);
  };
  body = map_expressions(std::move(body), [&](const Expr& expr) { return rewrite(expr, change_load); });
  change_stores(body, change);
}

class LocalLifter {
 public:
  explicit LocalLifter(ir::Program& program) : arrays_(program.arrays) {
    for (const ir::Array& array : arrays_) names_.insert(array.name);
    ir::visit(program.body, [&](const ir::Stmt& stmt) {
      if (const auto* block = stmt.as<ir::Block>()) {
        for (const ir::Array& local : block->locals) names_.insert(local.name);
      }
    });
    lift(program.body, {});
  }

  std::set<std::string> per_thread;

 private:
  struct Place {
    ir::Ranges ranges;
    bool is_threaded = false;
    ir::For* vectorized = nullptr;
    int64_t vectorized_passes = 0;
  };

  void lift(Body& body, const Place& place) {
    for (ir::Stmt& stmt : body) {
      if (auto* loop = stmt.as<ir::For>()) {
        Place inside = place;
        inside.ranges = ranges_inside(*loop, place.ranges);
        inside.is_threaded = place.is_threaded || loop->kind == ir::LoopKind::Parallel;
        if (loop->kind == ir::LoopKind::Vectorized) {
          inside.vectorized = loop;
          inside.vectorized_passes = has_plain_bounds(*loop) ? most_passes(*loop, place.ranges) : INT64_MAX;
        }
        lift(loop->body, inside);
        continue;
      }
      if (auto* block = stmt.as<ir::Block>()) {
        for (const ir::Array& local : std::exchange(block->locals, {})) lift(local, block->body, place);
      }
      if (Body* inner = body_of(stmt)) lift(*inner, place);
    }
  }

  void lift(const ir::Array& local, Body& body, const Place& place) {
    ir::Array array = local;
    array.role = ir::Array::Role::Temporary;
    if (!lifted_.insert(local.name).second) {
      while (!names_.insert(array.name).second) array.name += '\'';
    }
    for (Expr& extent : array.shape) extent = std::max<int64_t>(interval_of(extent, place.ranges).highest, 0);

    ir::For* lanes = place.vectorized;
    if (lanes != nullptr && place.vectorized_passes > kMostPassesWithLocals)
      std::exchange(lanes, nullptr)->kind = ir::LoopKind::Serial;
    if (lanes != nullptr) array.shape.emplace_back(place.vectorized_passes);
    change_accesses(body, [&](Access& access) {
      if (access.array != local.name) return;
      access.array = array.name;
      if (lanes != nullptr) access.indices.push_back(Expr::variable(lanes->variable) - lanes->begin);
    });
    if (place.is_threaded) per_thread.insert(array.name);
    arrays_.push_back(std::move(array));
  }

  std::vector<ir::Array>& arrays_;
  std::set<std::string> names_;
  std::set<std::string> lifted_;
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
  body = without_blocks(std::move(body));
  change_accesses(body, [&](Access& access) {
    Expr offset;
    for (size_t axis = 0; const int64_t extent : shapes.at(access.array))
      offset = offset * extent + access.indices[axis++];
    access.indices = {offset};
  });
  return body;
}

}  // namespace mlc::jit
