#include <algorithm>

#include "loops/schedule/band.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/producer.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Bounds for each axis of an array.
using Box = std::vector<Bounds>;

/// A longer distance between two bounds comes of a symbol's range, and is no size for a local.
constexpr int64_t kLongestLocalAxis = int64_t{1} << 24;

Box box_read_in(const Body& body, const Array& array, const Place& place) {
  const std::vector<Image> elements = elements_reached(body, array.name, [](const Access&) { return true; });
  Box box;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    std::vector<Image> images = elements;
    for (Image& image : images) image.values = {image.values[axis]};
    box.push_back(bounds_of(images, place.known));
  }
  return box;
}

Conditions lies_in(const Box& box, const std::vector<Expr>& indices) {
  Conditions conditions;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    for (const Expr& begin : box[axis].begins) conditions.push_back(is_at_most(begin, indices[axis]));
    for (const Expr& end : box[axis].ends) conditions.push_back(is_less(indices[axis], end));
  }
  return conditions;
}

/// Leaves out the passes that write no element in the box.
void narrow_loop(For& loop, const std::string& tensor, const Box& box, const Place& place) {
  std::vector<Image> passes;
  for (const Access& access : accesses_in(loop)) {
    if (!access.is_write() || access.local) continue;
    if (access.array != tensor) return;
    Conditions conditions = lies_in(box, access.indices);
    for (const For* inner : access.loops) {
      if (!inner->is_reduction) conditions = joined(std::move(conditions), conditions_in(*inner));
    }
    passes.push_back({{Expr::variable(loop.variable)}, access.variables(), conditions});
  }
  const Bounds bounds = bounds_of(passes, place.known);
  set_bounds(loop, {joined({loop.begin}, bounds.begins), joined({loop.end}, bounds.ends)}, place);
}

/// Makes the statements write the elements in the box, and no others.
void narrow_statements(Body& body, const std::string& tensor, const Box& box, const Place& place) {
  for (Stmt& stmt : body) {
    if (!arrays_written({stmt}).contains(tensor)) continue;
    if (const auto* store = stmt.as<Store>()) {
      stmt = guarded(unproven(lies_in(box, store->indices), place), {stmt}).front();
      continue;
    }
    if (auto* loop = stmt.as<For>()) {
      if (loop->kind == LoopKind::Contraction) loop->kind = LoopKind::Serial;
      if (!loop->is_reduction) narrow_loop(*loop, tensor, box, place);
    }
    narrow_statements(*body_of(stmt), tensor, box, place.inside(stmt));
  }
}

/// Makes the array a local of `body`, which is as small as the box along each axis where that is of constant
/// size.
Block with_local(Body body, Array array, const Box& box, const Place& place) {
  std::vector<Expr> origin(box.size());
  for (size_t axis = 0; axis < box.size(); ++axis) {
    int64_t size = std::min(interval_of(array.shape[axis], place.facts.ranges()).highest, kLongestLocalAxis);
    for (const Expr& begin : box[axis].begins) {
      for (const Expr& end : box[axis].ends) {
        const int64_t distance = std::max<int64_t>(greatest_distance(begin, end, place.facts.ranges()), 1);
        if (distance >= size) continue;
        array.shape[axis] = size = distance;
        origin[axis] = begin;
      }
    }
  }
  const auto shifted = [&](std::vector<Expr> indices) {
    for (size_t axis = 0; axis < indices.size(); ++axis) indices[axis] = indices[axis] - origin[axis];
    return indices;
  };
  // An element of a local belongs to one pass of the loops around it, and still tells what its indices told.
  for (Store* store : statements_in<Store>(body)) {
    if (store->array != array.name) continue;
    store->determined = joined(store->determined, store->indices);
    for (const For* outer : place.loops) store->determined.push_back(Expr::variable(outer->variable));
  }
  body = reindexed(std::move(body), array.name, shifted);
  return {"", {std::move(array)}, std::move(body)};
}

/// Moves a producer into the loops of one name.
class Mover {
 public:
  Mover(Program& program, const std::string& tensor, const TensorLoops& consumer, const std::string& loop)
      : tensor_(tensor), consumer_(consumer), loop_(loop), producer_(program, tensor) {
    for (size_t sibling = producer_.position(); sibling < producer_.siblings().size(); ++sibling) {
      const int before = loops_;
      rewrite_loops_in(sibling, [&](For& target, const Place&) {
        ++loops_;
        served_loads_ += count_loads(target.body, tensor_);
      });
      if (loops_ > before) last_consumer_ = sibling;
    }
    if (loops_ == 0) {
      refuse_step(concat("no loop '", loop, "' of '", consumer.tensor(), "' reads '", tensor,
                         "' after it is computed"));
    }
    is_local_ = producer_.array().role != Array::Role::Output &&
                served_loads_ == count_loads(program.body, tensor) && producer_.is_read_fresh();
  }

  void move() {
    producer_.require_same_inputs_until(last_consumer_);
    if (!is_local_) require_one_first_reader();
    for (size_t sibling = producer_.position(); sibling <= last_consumer_; ++sibling) {
      rewrite_loops_in(sibling, [&](For& target, const Place& place) { insert_into(target, place); });
    }
    if (is_local_) return producer_.remove_declaration();
    require_same_array_at_end();
  }

 private:
  void rewrite_loops_in(size_t sibling, const std::function<void(For&, const Place&)>& action) const {
    Body statement = {std::move(producer_.siblings()[sibling])};
    const Rewriter act_on_target = [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
      For* target = stmt.as<For>();
      if (!target || consumer_.name_of(*target) != loop_ || !consumer_.owns(*target, place) ||
          count_loads(target->body, tensor_) == 0)
        return std::nullopt;
      action(*target, place.inside(*target));
      return Body{std::move(stmt)};
    };
    rewrite_statements(statement, producer_.place(), act_on_target);
    producer_.siblings()[sibling] = std::move(statement.front());
  }

  void insert_into(For& target, const Place& place) const {
    const Box box = box_read_in(target.body, producer_.array(), place);
    Body body = {producer_.block()};
    free_variables(body, tensor_, place.variables);
    narrow_statements(body, tensor_, box, place);
    target.body = joined(std::move(body), target.body);
    if (is_local_) target.body = {with_local(std::move(target.body), producer_.array(), box, place)};
    if (target.kind == LoopKind::Contraction) target.kind = LoopKind::Serial;
  }

  [[noreturn]] void refuse_shared(const std::string& fault) const {
    refuse_step(concat("'", tensor_, "' is also needed outside loop '", loop_, "', and ", fault));
  }

  void require_one_first_reader() const {
    const auto first = producer_.siblings().begin();
    const Body until_consumer(first + static_cast<ptrdiff_t>(producer_.position()),
                              first + static_cast<ptrdiff_t>(last_consumer_ + 1));
    if (loops_ > 1 || count_loads(until_consumer, tensor_) > served_loads_) {
      refuse_shared("is read there too early");
    }
  }

  /// An array that outlives the loop must end up whole, however often its elements are computed.
  void require_same_array_at_end() const {
    const Body consumer = {producer_.siblings()[last_consumer_]};
    const Body original = {producer_.block()};
    const Conditions& known = producer_.place().known;
    const std::vector<Image> elements = elements_reached(original, tensor_, &Access::is_write);
    if (!covers(elements_reached(original, tensor_, &Access::assigns), elements, known)) {
      refuse_shared("adds to what it held before");
    }
    if (!covers(elements_reached(consumer, tensor_, &Access::assigns), elements, known)) {
      refuse_shared("the loop may not read all of it");
    }
    visit_loops(consumer, producer_.place(), [&](const For& loop, const Place& place) {
      if (place.block != tensor_ && count_loads({loop}, tensor_) > 0) check_kind(loop, place);
    });
  }

  const std::string& tensor_;
  const TensorLoops& consumer_;
  const std::string& loop_;
  Producer producer_;
  int loops_ = 0;
  int served_loads_ = 0;
  size_t last_consumer_ = 0;
  bool is_local_ = false;
};

}  // namespace

void compute_producer_at(Program& program, const std::string& tensor, const TensorLoops& consumer,
                         const std::string& loop) {
  // An initial value is read outside the reduction loops, wherever it is written down.
  const bool is_read_by_initial = std::ranges::any_of(statements_in<Store>(program.body), [&](auto* store) {
    return store->initial && count_loads({If{*store->initial}}, tensor) > 0;
  });
  if (is_read_by_initial) program = separate_initial_values(std::move(program));
  Mover(program, tensor, consumer, loop).move();
}

}  // namespace mlc::ir
