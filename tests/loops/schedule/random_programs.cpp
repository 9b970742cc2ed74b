#include "loops/schedule/random_programs.h"

#include <algorithm>

#include "loops/affine/access.h"
#include "loops/schedule/random_values.h"
#include "support/text.h"

namespace mlc::ir::random_programs {
namespace {

Body loops_around(const std::vector<Axis>& axes, Body body) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    body = {For{.variable = axis->variable.name(), .end = axis->extent, .body = std::move(body)}};
  }
  return body;
}

class ProgramDrawer {
 public:
  ProgramDrawer(Random& random, bool is_large) : random_(random), most_passes_(is_large ? 60'000 : 1'500) {
    result_.program.symbols = {"N", "K"};
    result_.sizes = {{"N", 1 + random.below(is_large ? 299 : 20)}, {"K", random.below(7)}};
    constexpr std::array<int64_t, 10> kSmall = {1, 2, 3, 4, 5, 8, 9, 16, 19, 37};
    constexpr std::array<int64_t, 5> kLarge = {3, 64, 131, 200, 256};
    for (int extent = 0; extent < 3; ++extent) {
      extents_.emplace_back(is_large ? pick(random, kLarge) : pick(random, kSmall));
    }
    if (random.chance(0.5)) extents_.front() = Expr::variable("N");
    usual_type_ =
        pick(random, std::array{Type::Float32, Type::Float32, Type::Float64, Type::Int32, Type::Int64});
  }

  RandomProgram draw() && {
    for (int count = 1 + random_.below(2); count > 0; --count) {
      start_tensor();
      add_input(shape_, type_);
    }
    for (int left = 1 + random_.below(4); left > 0; --left) {
      start_tensor();
      role_ = left == 1 || random_.chance(0.15) ? Array::Role::Output : Array::Role::Temporary;
      Body body = tensor_body();
      sources_.push_back({{name_, type_, shape_, role_}, accuracy_});
      if (random_.chance(0.9)) body = {Block{name_, {}, std::move(body)}};
      result_.program.body = joined(std::move(result_.program.body), body);
      if (random_.chance(0.07)) overwrite_a_tensor();
    }
    for (const Source& source : sources_) {
      result_.program.arrays.push_back(source.array);
      result_.tolerances[source.array.name] = 2 * source.accuracy.error;
    }
    return std::move(result_);
  }

 private:
  int64_t size_of(const Expr& extent) const { return extent.as_integer().value_or(result_.sizes.at("N")); }

  /// An extent that keeps the nest small, or else 2.
  Expr next_extent() {
    const Expr& extent = pick(random_, extents_);
    const Expr choice = passes_ * size_of(extent) <= most_passes_ ? extent : 2;
    passes_ *= size_of(choice);
    return choice;
  }

  void start_tensor() {
    name_ = concat("T", ++tensors_);
    type_ = random_.chance(0.75) ? usual_type_ : pick(random_, kNumberTypes);
    passes_ = 1;
    // Tensors that share their first axes can share loops.
    const size_t rank = pick(random_, std::array{0, 1, 1, 1, 2, 2, 2, 2, 2, 3});
    shape_.resize(random_.chance(0.7) ? std::min(rank, shape_.size()) : 0);
    for (const Expr& extent : shape_) passes_ *= size_of(extent);
    while (shape_.size() < rank) shape_.push_back(next_extent());
    enter_shape();
  }

  void enter_shape() {
    axes_.clear();
    element_.clear();
    for (const Expr& extent : shape_) {
      element_.push_back(Expr::variable(std::string(1, "ijh"[axes_.size()])));
      axes_.push_back({element_.back(), extent});
    }
  }

  Expr add_input(std::vector<Expr> shape, Type type, std::vector<Expr> indices = {}) {
    sources_.push_back(
        {{concat("A", sources_.size()), type, std::move(shape), Array::Role::Input}, {kLargestInput}});
    return Expr::load(sources_.back().array.name, type, std::move(indices));
  }

  ValueDrawer drawer(const std::vector<Axis>& more = {}) const {
    return {random_, sources_, joined(axes_, more)};
  }

  Body tensor_body() {
    switch (random_.below(16)) {
      case 0:
      case 1:
      case 2:
      case 3:
        return loops_around(axes_, reduction());
      case 4:
        return product();
      case 5:
        return pieces();
      case 6:
      case 7:
        return recurrence();
      case 8:
        return histogram();
      case 9:
        return reduction_by_hand();
      default:
        return assignment(random_.chance(0.06) ? drawer().crowded_value(type_)
                                               : drawer().value(type_, random_.below(4)));
    }
  }

  Body assignment(const Value& value) {
    accuracy_ = value.accuracy;
    return loops_around(axes_, {Store{name_, element_, value.expr}});
  }

  void account_for_updates(const Value& value, double count) {
    const Accuracy sum{accuracy_.magnitude + value.accuracy.magnitude * count,
                       accuracy_.error + value.accuracy.error * count};
    accuracy_ = {sum.magnitude, sum.error + (sum.rounded(type_).error - sum.error) * count};
  }

  /// The loops inside the spatial ones.
  Body reduction() {
    std::vector<Axis> summed;
    double count = 1;
    for (int left = 1 + random_.below(2); left > 0; --left) {
      const bool may_be_empty = random_.chance(0.15);
      summed.push_back(
          {Expr::variable(left == 1 ? "k" : "r"), may_be_empty ? Expr::variable("K") : next_extent()});
      count *= static_cast<double>(may_be_empty ? result_.sizes.at("K") : size_of(summed.back().extent));
    }
    const Value initial = clamped(drawer().value(type_, 0), 9);
    const Value value = clamped(drawer(summed).value(type_, random_.below(3)), 30);
    accuracy_ = initial.accuracy;
    account_for_updates(value, count);

    const Update update = random_.chance(0.7) ? Update::Add : Update::Max;
    Body body = {Store{name_, element_, value.expr, update,
                       random_.chance(0.7) ? Expr::constant(type_, 0) : initial.expr}};
    const Expr last = summed.back().variable;
    if (random_.chance(0.15)) {
      body = {If{Expr::apply(Op::NotEqual, {last, axes_.empty() ? 1 : axes_.front().variable}), body}};
    }
    while (!summed.empty()) {
      For loop{
          summed.back().variable.name(), 0, summed.back().extent, LoopKind::Serial, true, std::move(body)};
      summed.pop_back();
      cut_to_triangle(loop, joined(axes_, summed));
      body = {std::move(loop)};
    }
    return body;
  }

  void cut_to_triangle(For& loop, const std::vector<Axis>& outer) {
    if (outer.empty()) return;
    if (random_.chance(0.15)) loop.begin = max(pick(random_, outer).variable - random_.below(3), 0);
    if (random_.chance(0.15)) {
      loop.end = min(loop.end, pick(random_, outer).variable * (1 + random_.below(2)) + random_.below(3));
    }
  }

  /// A dense contraction of two new inputs.
  Body product() {
    const Axis summed{Expr::variable("k"), next_extent()};
    std::array<std::vector<Axis>, 2> operands = {{{summed}, {summed}}};
    for (const Axis& axis : axes_) {
      const size_t side = random_.below(2);
      operands[side].insert(operands[side].begin() + random_.below(2), axis);
      if (random_.chance(0.2)) operands[1 - side].push_back(axis);
    }
    std::vector<Expr> factors;
    for (const std::vector<Axis>& operand : operands) {
      std::vector<Expr> shape;
      std::vector<Expr> indices;
      for (const Axis& axis : operand) {
        shape.push_back(axis.extent);
        indices.push_back(axis.variable);
      }
      factors.push_back(add_input(shape, type_, indices));
    }
    accuracy_ = {kLargestInput * kLargestInput * kLongestAxis};
    const Store sum{name_, element_, factors[0] * factors[1], Update::Add, Expr::constant(type_, 0)};
    return loops_around(axes_, {For{"k", 0, summed.extent, LoopKind::Serial, true, {sum}}});
  }

  /// A nest that assigns all elements, and others that add to some.
  Body pieces() {
    Body nests = assignment(clamped(drawer().value(type_, 1), 30));
    for (int left = 1 + random_.below(2); left > 0; --left) {
      const Value value = clamped(drawer().value(type_, 1), 30);
      account_for_updates(value, 1);
      Body body = {Store{name_, element_, value.expr, Update::Add}};
      for (std::vector<Axis> outer = axes_; !outer.empty();) {
        if (random_.chance(0.2)) body = {If{ValueDrawer(random_, sources_, outer).condition(1), body}};
        For loop{
            .variable = outer.back().variable.name(), .end = outer.back().extent, .body = std::move(body)};
        outer.pop_back();
        cut_to_triangle(loop, outer);
        body = {std::move(loop)};
      }
      nests = joined(std::move(nests), body);
    }
    return nests;
  }

  /// Each element depends on a neighbour, which may hold what the caller left there.
  Body recurrence() {
    role_ = Array::Role::Output;
    std::vector<Expr> neighbour;
    for (const Axis& axis : axes_) {
      neighbour.push_back(max(min(axis.variable + (random_.below(4) - 2), axis.extent - 1), 0));
    }
    if (!axes_.empty() && random_.chance(0.5)) neighbour[random_.below(axes_.size())] = 0;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      if (random_.chance(0.4)) neighbour[axis] = element_[axis];
    }
    const Value before{Expr::load(name_, type_, neighbour), {50}};
    return assignment(
        clamped(combined(Op::Subtract, clamped(drawer().value(type_, 1, true), 9), before), 50));
  }

  Body histogram() {
    const Body zeros = assignment({Expr::constant(type_, 0)});
    passes_ = 1;
    axes_ = {{Expr::variable("k"), next_extent()}, {Expr::variable("r"), next_extent()}};
    const Value value = clamped(drawer().value(type_, 1, true), 9);
    account_for_updates(value, static_cast<double>(passes_));
    std::vector<Expr> bin;
    for (const Expr& extent : shape_) bin.push_back(drawer().gathered_index(extent));
    return joined(zeros, loops_around(axes_, {Store{name_, bin, value.expr, Update::Add}}));
  }

  /// With statements before and after the reduction's loops.
  Body reduction_by_hand() {
    Body body = separate_initial_values({.body = reduction()}).body;
    const Expr element = Expr::load(name_, type_, element_);
    Stmt* update = &body.back();
    while (body_of(*update)) update = &body_of(*update)->back();
    if (Store& store = *update->as<Store>(); random_.chance(0.5)) {
      store = {name_, element_,
               store.update == Update::Add ? element + store.value : max(store.value, element)};
    }
    if (random_.chance(0.5)) body.emplace_back(Store{name_, element_, Expr::apply(Op::Relu, {element})});
    return loops_around(axes_, body);
  }

  /// Those that have read it must not be moved past this.
  void overwrite_a_tensor() {
    Source& source = sources_[random_.below(sources_.size())];
    if (source.array.role == Array::Role::Input) source.array.role = Array::Role::Output;
    shape_ = source.array.shape;
    enter_shape();
    const Expr negative =
        Expr::apply(Op::Negate, {Expr::load(source.array.name, source.array.type, element_)});
    result_.program.body = joined(std::move(result_.program.body),
                                  loops_around(axes_, {Store{source.array.name, element_, negative}}));
  }

  Random& random_;
  int64_t most_passes_;
  std::vector<Expr> extents_;
  Type usual_type_;
  RandomProgram result_;
  std::vector<Source> sources_;
  int tensors_ = 0;

  // The tensor that is being drawn.
  std::string name_;
  Type type_ = Type::Float32;
  Array::Role role_ = Array::Role::Temporary;
  std::vector<Expr> shape_;
  std::vector<Axis> axes_;
  std::vector<Expr> element_;
  int64_t passes_ = 1;
  Accuracy accuracy_;
};

Split random_split(Random& random, const std::string& loop, int number) {
  Split split{loop};
  for (int level = random.chance(0.8) ? 2 : 3; level > 0; --level) {
    split.factors.push_back(pick(random, std::array{1, 2, 2, 3, 4, 4, 5, 8, 16}));
    split.names.push_back(concat("s", number, "abc"[level - 1]));
  }
  if (random.chance(0.9)) {
    split.factors[random.chance(0.7) ? 0 : random.below(split.factors.size())] = Split::kInferred;
  }
  return split;
}

}  // namespace

RandomProgram random_program(Random& random, bool is_large) { return ProgramDrawer(random, is_large).draw(); }

Step random_step(Random& random, const Program& program, int number) {
  const std::set<std::string> written = arrays_written(program.body);
  const std::vector<std::string> tensors(written.begin(), written.end());
  if (tensors.empty()) return {"nothing", Inline{}};
  const std::string& tensor = pick(random, tensors);
  std::vector<std::string> loops = loops_of(program, tensor);
  const int choice = random.below(20);
  if (choice == 0) return {tensor, Inline{}};
  if (choice <= 4 || loops.empty()) {
    for (const Access& read : accesses_in(program.body)) {
      if (read.array != tensor || read.tensor == tensor || read.tensor.empty()) continue;
      loops = loops_of(program, read.tensor);
      if (!loops.empty()) return {tensor, ComputeAt{read.tensor, pick(random, loops)}};
    }
    if (loops.empty()) return {tensor, Inline{}};
  }
  const size_t first = random.below(loops.size());
  if (choice <= 8) return {tensor, random_split(random, loops[first], number)};
  if (choice <= 12 && loops.size() > 1) {
    for (size_t place = 1; place < loops.size(); ++place) {
      std::swap(loops[place], loops[random.below(place + 1)]);
    }
    loops.resize(2 + random.below(loops.size() - 1));
    return {tensor, Reorder{loops}};
  }
  if (choice <= 14 && first + 1 < loops.size()) {
    const auto from = loops.begin() + static_cast<ptrdiff_t>(first);
    return {tensor, Fuse{{from, from + (first + 2 < loops.size() && random.chance(0.3) ? 3 : 2)},
                         concat("f", number)}};
  }
  constexpr std::array kKinds = {LoopKind::Vectorized, LoopKind::Vectorized, LoopKind::Vectorized,
                                 LoopKind::Vectorized, LoopKind::Parallel,   LoopKind::Parallel,
                                 LoopKind::Unrolled,   LoopKind::Unrolled,   LoopKind::BlockX,
                                 LoopKind::ThreadX};
  return {tensor, Mark{loops[first], pick(random, kKinds)}};
}

}  // namespace mlc::ir::random_programs
