#include "loops/schedule/automatic/estimates.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "loops/ir/simplify.h"
#include "loops/schedule/kinds.h"
#include "support/arithmetic.h"

namespace mlc::ir {
namespace {

constexpr int64_t kGuessedPasses = 64;
constexpr double kTranscendentalCost = 16;
constexpr double kDivisionCost = 4;
/// Of adding up the lanes of a vector, or of loading one that overlaps the last store.
constexpr double kHorizontalCost = 8;
/// For each lane whose address must be worked out.
constexpr double kUnevenCost = 3;
/// For each byte that is transposed in registers.
constexpr double kTransposingCost = 0.08;

double cost_of_operation(Op op) {
  if (op == Op::Constant || op == Op::Variable) return 0;
  if (op == Op::Divide || op == Op::Modulo || op == Op::Sqrt) return kDivisionCost;
  return op >= Op::Exp ? kTranscendentalCost : 1;
}

/// What occurs twice is computed once, and addresses are free.
double cost_of_new_parts(const Expr& expr, std::unordered_set<Expr>& seen) {
  if (!seen.insert(expr).second) return 0;
  double cost = cost_of_operation(expr.op());
  for (const Expr& operand : expr.operands()) {
    if (expr.op() != Op::Load || contains(operand, Op::Load)) cost += cost_of_new_parts(operand, seen);
  }
  return cost;
}

Linear flat_offset(const Access& access, const Array& array, const Ranges& ranges) {
  Expr offset = 0;
  for (size_t axis = 0; axis < access.indices.size() && axis < array.shape.size(); ++axis) {
    offset = offset * array.shape[axis] + access.indices[axis];
  }
  return to_linear(simplify(offset, access.ranges(ranges)));
}

}  // namespace

double cycles_for(double work, const Machine& machine) {
  constexpr double kVectorsPerCycle = 2.5;
  return work / kVectorsPerCycle / static_cast<double>(machine.lanes(DType::Float32));
}

double cost_of(const Expr& expr) {
  std::unordered_set<Expr> seen;
  return cost_of_new_parts(expr, seen);
}

int64_t passes_of(const For& loop, const Ranges& ranges) {
  const int64_t most = greatest_distance(loop.begin, loop.end, ranges);
  return std::clamp<int64_t>(most, 0, has_plain_bounds(loop) ? kMaxSymbolValue : kGuessedPasses);
}

double work_of(const For& loop, const Ranges& ranges) {
  return static_cast<double>(passes_of(loop, ranges)) * work_of(loop.body, ranges_inside(loop, ranges));
}

double work_of(const Body& body, const Ranges& ranges) {
  double work = 0;
  for (const Stmt& stmt : body) {
    if (const auto* store = stmt.as<Store>()) {
      work += 1 + cost_of(store->value);
    } else {
      work += stmt.as<For>() ? work_of(*stmt.as<For>(), ranges) : work_of(*body_of(stmt), ranges);
    }
  }
  return work;
}

const For* only_loop_in(const For& loop) {
  return loop.body.size() == 1 ? loop.body.front().as<For>() : nullptr;
}

const Store* only_store_in(const For& nest) {
  if (const For* inner = only_loop_in(nest)) return only_store_in(*inner);
  return nest.body.size() == 1 ? nest.body.front().as<Store>() : nullptr;
}

bool is_innermost_nest(const For& nest) {
  return only_loop_in(nest) ? is_innermost_nest(*only_loop_in(nest)) : loop_variables_in(nest.body).empty();
}

NestProfile::NestProfile(const For& nest, const Place& place, Target target) {
  const Ranges& ranges = place.facts.ranges();
  Ranges inner = ranges;
  for (const For* loop = &nest; loop; loop = only_loop_in(*loop)) {
    const int64_t passes = passes_of(*loop, inner);
    const Interval range = inner[loop->variable] = range_of(*loop, inner);
    for (Loop& outer : loops_) {
      if (!is_bounded_by(*loop, outer.variable)) continue;
      outer.is_limit = true;
      const bool moves = mentions(loop->begin, outer.variable) && mentions(loop->end, outer.variable);
      if (!moves || range.highest / 2 - range.lowest / 2 <= passes) continue;
      outer.band_width = std::max<int64_t>(passes, 1);
      outer.slides = !contains(loop->begin, Op::Divide) && !contains(loop->begin, Op::Modulo);
    }
    loops_.push_back({loop->variable, passes, loop->is_reduction});
    if (!only_loop_in(*loop)) cost_of_pass_ = work_of(loop->body, inner);
  }
  int widest = bytes_of(Type::Float32);
  for (const Access& access : accesses_in(nest)) {
    // Initial values and bounds are outside the innermost loop.
    if (access.local || access.loops.size() < loops_.size()) continue;
    const Array& array = *std::ranges::find(*place.arrays, access.array, &Array::name);
    if (access.is_write()) widest = std::max(widest, bytes_of(array.type));
    // Transposing gains nothing beside a transcendental, or where a later loop would share each row.
    if (access.is_write() && array.role == Array::Role::Output && cost_of_pass_ < kTranscendentalCost)
      cost_across_rows_ = kTransposingCost * bytes_of(array.type);
    const Linear offset = flat_offset(access, array, ranges);
    Stream& stream = streams_.emplace_back(Stream{.is_write = access.is_write()});
    for (const Expr& extent : array.shape)
      stream.elements *= static_cast<double>(interval_of(extent, ranges).highest);
    for (const Loop& loop : loops_) {
      const bool is_even = offset.is_linear_in(loop.variable);
      stream.strides.push_back(is_even ? std::optional(offset.coefficient_of(loop.variable)) : std::nullopt);
    }
  }
  lanes_ = facts_of(target).vector_bytes / widest;

  for (size_t loop = 0; loop < loops_.size(); ++loop) {
    const auto moves_result = [&](const Stream& stream) {
      return stream.is_write && stream.strides[loop] != 0;
    };
    loops_[loop].is_reduction |= loops_[loop].passes > 1 && std::ranges::none_of(streams_, moves_result);
  }
}

bool NestProfile::has_reduction() const { return std::ranges::any_of(loops_, &Loop::is_reduction); }

bool NestProfile::reads_once() const {
  return std::ranges::any_of(streams_, [&](const Stream& stream) {
    double passes = 1;
    for (size_t loop = 0; loop < loops_.size(); ++loop) {
      passes *= static_cast<double>(loops_[loop].passes);
      if (stream.strides[loop] == 0 && loops_[loop].passes > 1) return false;
    }
    // A triangle has half the passes of its box.
    return 2 * stream.elements >= passes;
  });
}

/// For each pass of the innermost loop.
double NestProfile::cost_with_vectors_along(size_t loop) const {
  const int64_t passes = std::min(loops_[loop].passes, loops_[loop].band_width.value_or(INT64_MAX));
  const auto vectors = static_cast<double>(ceil_div(passes, lanes_));
  double cost =
      cost_of_pass_ * vectors + (loops_[loop].is_reduction || loops_[loop].slides ? kHorizontalCost : 0);
  for (const Stream& stream : streams_) {
    if (stream.strides[loop] == 0 || stream.strides[loop] == 1) continue;
    const double load = std::ranges::count(stream.strides, 1) ? cost_across_rows_ : 1;
    cost += static_cast<double>(passes) * (!stream.strides[loop] ? kUnevenCost : stream.is_write ? 2 : load);
  }
  return cost / static_cast<double>(passes);
}

std::vector<size_t> NestProfile::vector_candidates() const {
  std::vector<size_t> candidates;
  for (size_t loop = loops_.size(); loop-- > 0;) {
    // Scalar code also counts each pass.
    if (loops_[loop].passes > 1 && cost_with_vectors_along(loop) < cost_of_pass_ + 1)
      candidates.push_back(loop);
  }
  std::ranges::stable_sort(candidates, {}, [&](size_t loop) { return cost_with_vectors_along(loop); });
  return candidates;
}

bool NestProfile::shares_loads(size_t loop) const {
  if (loops_[loop].is_reduction || loops_[loop].passes <= 1) return false;
  return std::ranges::any_of(streams_, [&](const Stream& stream) {
    bool is_walked = false;
    for (size_t other = 0; other < loops_.size(); ++other) {
      is_walked |= loops_[other].is_reduction && stream.strides[other] != 0;
    }
    return is_walked && stream.strides[loop] == 0;
  });
}

int NestProfile::sharing_loops() const {
  int count = 0;
  for (size_t loop = 0; loop < loops_.size(); ++loop) count += shares_loads(loop) ? 1 : 0;
  return count;
}

bool NestProfile::is_contiguous(size_t outer) const {
  const size_t inner = outer + 1;
  return loops_[outer].is_reduction == loops_[inner].is_reduction &&
         std::ranges::all_of(streams_, [&](const Stream& stream) {
           int64_t row = 0;
           return stream.strides[inner] &&
                  !__builtin_mul_overflow(*stream.strides[inner], loops_[inner].passes, &row) &&
                  stream.strides[outer] == row;
         });
}

}  // namespace mlc::ir
