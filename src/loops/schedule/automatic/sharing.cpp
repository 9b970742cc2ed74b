#include <algorithm>
#include <map>
#include <utility>

#include "loops/affine/dependence.h"
#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"

namespace mlc::ir {
namespace {

/// Longer runs of statements gain little, and each must be checked against all the others.
constexpr size_t kMostSharers = 24;

using Counts = std::map<std::string, int>;

Counts count_accesses(const std::vector<Access>& accesses) {
  Counts counts;
  for (const Access& access : accesses) ++counts[access.array];
  return counts;
}

bool overlap(const std::set<std::string>& first, const std::set<std::string>& second) {
  return std::ranges::any_of(first, [&](const std::string& name) { return second.contains(name); });
}

bool are_independent(const Body& first, const Body& second) {
  return !overlap(arrays_written(first), arrays_touched(second)) &&
         !overlap(arrays_written(second), arrays_read(first));
}

void drop_axis(Body& body, const std::string& array, size_t axis) {
  const auto without_axis = [&](std::vector<Expr> indices) {
    indices.erase(indices.begin() + static_cast<ptrdiff_t>(axis));
    return indices;
  };
  body = reindexed(std::move(body), array, without_axis);
}

class LoopSharer {
 public:
  explicit LoopSharer(const AutomaticOptions& options) : options_(options) {}

  /// `declarations` are arrays that only `body` can see.
  void share_in(Body& body, std::vector<Array>& declarations, const Place& place) {
    const Counts all_accesses = count_accesses(accesses_in(body));
    Body result;
    for (size_t next = 0; next < body.size();) {
      Stmt first = std::move(body[next++]);
      std::optional<For> shared = outer_loop_of(first, place);
      size_t sharers = 1;
      // Statements that stand in the way of a later sharer, and can go ahead of the shared loop.
      Body passing;
      for (size_t other = next;
           shared && other < body.size() && other - next < kMostSharers && sharers < kMostSharers; ++other) {
        if (take_in(*shared, body[other], place)) {
          result = joined(std::move(result), std::exchange(passing, {}));
          next = other + 1;
          ++sharers;
        } else if (are_independent(shared->body, {body[other]})) {
          passing.push_back(body[other]);
        } else {
          break;
        }
      }
      if (sharers > 1) keep_temporaries_inside(*shared, declarations, all_accesses, place);
      result.push_back(sharers > 1 ? std::move(*shared) : std::move(first));
    }
    body = std::move(result);
  }

 private:
  /// The statement with its first loop outermost, if that loop is not needed for vectors or tiles.
  std::optional<For> outer_loop_of(const Stmt& stmt, const Place& place) const {
    const Block* block = stmt.as<Block>();
    const bool is_wrapped = block && block->locals.empty() && block->body.size() == 1;
    const For* nest = (is_wrapped ? block->body.front() : stmt).as<For>();
    if (!nest || nest->is_reduction || !is_innermost_nest(*nest) || is_left_alone(stmt, options_)) {
      return std::nullopt;
    }
    if (!has_plain_bounds(*nest)) return std::nullopt;

    const NestProfile profile(*nest, place, options_.machine.target);
    const std::vector<size_t> vectors = profile.vector_candidates();
    // A reduction that was written out has only this loop left for its vectors.
    const auto is_strided = [](const NestProfile::Stream& stream) { return stream.strides[0] > 1; };
    const bool has_rows =
        profile.loops().size() > 1 || std::ranges::count_if(profile.streams(), is_strided) > 1;
    if (has_rows && !vectors.empty() && vectors.front() == 0) return std::nullopt;
    const auto spatial_loops = std::ranges::count(profile.loops(), false, &NestProfile::Loop::is_reduction);
    if (profile.shares_loads(0) && (spatial_loops > 1 || is_dense_product(*nest, place))) return std::nullopt;
    // The engine does better with all of a batch at once.
    if (spatial_loops > 2 && is_dense_product(*nest, place) && profile.shares_loads(spatial_loops - 1)) {
      return std::nullopt;
    }

    For outer = *nest;
    if (is_wrapped) outer.body = {Block{block->name, {}, std::move(outer.body)}};
    return outer;
  }

  bool take_in(For& shared, const Stmt& stmt, const Place& place) const {
    std::optional<For> loop = outer_loop_of(stmt, place);
    if (!loop || loop->begin != shared.begin || loop->end != shared.end) return false;
    if (!overlap(arrays_touched(shared.body), arrays_read(loop->body))) return false;

    std::set<std::string> taken = place.variables;
    taken.insert({shared.variable, loop->variable});
    free_variables(loop->body, "", taken);
    For longer = shared;
    longer.body = joined(std::move(longer.body),
                         substitute(loop->body, {{loop->variable, Expr::variable(shared.variable)}}));
    // Passes that are independent may run in any order, that of separate loops included.
    if (dependence_between_threads(longer, place.known)) return false;
    shared = std::move(longer);
    return true;
  }

  /// An axis that every access indexes by the loop's variable, so that each pass has a slice to itself.
  static std::optional<size_t> private_axis(const Array& array, const For& loop,
                                            const std::vector<Access>& accesses) {
    for (size_t axis = 0; axis < array.shape.size(); ++axis) {
      const auto agrees = [&](const Access& access) {
        return access.array != array.name || access.indices[axis] == Expr::variable(loop.variable);
      };
      if (std::ranges::all_of(accesses, agrees)) return axis;
    }
    return std::nullopt;
  }

  void keep_temporaries_inside(For& loop, std::vector<Array>& declarations, const Counts& all_accesses,
                               const Place& place) {
    const std::vector<Access> accesses = accesses_in(loop);
    Block scope{.body = loop.body};
    for (const auto& [name, count] : count_accesses(accesses)) {
      const auto array = std::ranges::find(declarations, name, &Array::name);
      if (array == declarations.end() || array->role != Array::Role::Temporary ||
          count != all_accesses.at(name)) {
        continue;
      }
      const std::optional<size_t> axis = private_axis(*array, loop, accesses);
      if (!axis) continue;
      drop_axis(scope.body, name, *axis);
      array->shape.erase(array->shape.begin() + static_cast<ptrdiff_t>(*axis));

      scope.locals.push_back(std::move(*array));
      declarations.erase(array);
    }
    share_in(scope.body, scope.locals, place.inside(loop).with_locals(scope.locals));
    loop.body = scope.locals.empty() ? std::move(scope.body) : Body{std::move(scope)};
  }

  const AutomaticOptions& options_;
};

}  // namespace

void share_outer_loops(Body& body, std::vector<Array>& declarations, const Place& place,
                       const AutomaticOptions& options) {
  LoopSharer(options).share_in(body, declarations, place);
}

}  // namespace mlc::ir
