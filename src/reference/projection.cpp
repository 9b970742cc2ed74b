#include "reference/projection.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "reference/evaluate.h"
#include "reference/factors.h"
#include "support/random.h"

namespace mlc::reference {
namespace {

/// A projected schedule, and for each of its inputs the variable that it weighs, if it is not an original.
struct Projection {
  Schedule schedule;
  std::vector<std::optional<Variable>> weighs;
};

/// The first term that all inputs with the variable have gone into.
size_t meeting_point(const Schedule& schedule, Variable variable) {
  const auto has_it = [&](int term) {
    return std::ranges::binary_search(schedule[term].variables, variable);
  };
  for (auto term = static_cast<int>(schedule.size()) - 1;;) {
    const std::vector<int>& operands = schedule[term].operands;
    if (std::ranges::count_if(operands, has_it) != 1) return term;
    term = *std::ranges::find_if(operands, has_it);
  }
}

Projection projection_of(const Schedule& schedule, const Variables& projected) {
  std::multimap<size_t, Variable> summed_after;
  for (const Variable variable : projected) summed_after.emplace(meeting_point(schedule, variable), variable);
  Projection projection;
  const auto append = [&](const Formula::Term& term) {
    projection.schedule.push_back(term);
    return static_cast<int>(projection.schedule.size()) - 1;
  };
  std::vector<int> new_index;
  std::set<Variable> gone;
  for (Formula::Term term : schedule) {
    for (int& operand : term.operands) operand = new_index[operand];
    if (term.operands.empty()) projection.weighs.emplace_back();
    std::erase_if(term.variables, [&](Variable variable) { return gone.contains(variable); });
    int latest = append(term);
    for (auto [entry, end] = summed_after.equal_range(new_index.size()); entry != end; ++entry) {
      const Variable variable = entry->second;
      gone.insert(variable);
      projection.weighs.emplace_back(variable);
      std::erase(term.variables, variable);
      latest = append({{latest, append({{}, {variable}})}, term.variables});
    }
    new_index.push_back(latest);
  }
  return projection;
}

/// `Value` is Complex, or Wrapping for integers.
template <typename Value>
class Projector {
 public:
  Projector(const Formula& formula, const Variables& projected, const CheckOptions& options)
      : formula_(formula), projected_(projected), threads_(options.threads) {
    Random random(options.seed);
    for (const Variable variable : projected) {
      std::generate_n(std::back_inserter(weights_[variable]), formula.extents[variable],
                      [&] { return draw_weight(random); });
    }
    for (const Variable variable : formula.terms.back().variables) {
      if (!weights_.contains(variable)) row_variables_.push_back(variable);
    }
  }

  /// For each row, the output's weighted sum less the one that it should have.
  std::vector<Value> differences(const Schedule& schedule, const Evaluation& evaluation, Value alpha,
                                 Value beta) const {
    std::vector<Value> rows = weighted_sums(evaluation.output.data, evaluation.dtype);
    const auto subtract = [&](Value factor, const std::vector<Value>& sums) {
      for (size_t row = 0; row < rows.size(); ++row) rows[row] -= factor * sums[row];
    };
    subtract(alpha, weighted_sums(schedule, inputs_in(Slice::whole(formula_.extents), formula_, evaluation)));
    if (evaluation.adds_to_prior_output())
      subtract(beta, weighted_sums(evaluation.prior_output, evaluation.dtype));
    return rows;
  }

  std::vector<Value> sums_of_magnitudes(const void* data, DType dtype) const {
    const Schedule schedule = {{{}, formula_.terms.back().variables}, {{0}, row_variables_}};
    return by_row(evaluate(schedule, formula_.extents, as_inputs(data, dtype), threads_, magnitudes_of));
  }

  std::vector<Slice> slices_of(const std::set<int64_t>& rows) const {
    std::vector<Slice> slices;
    for (const int64_t number : rows) slices.push_back(slice_of(number));
    return slices;
  }

 private:
  static constexpr bool kIsExact = std::is_same_v<Value, Wrapping>;
  using Weight = std::conditional_t<kIsExact, Wrapping, double>;

  /// Weights differ, so that a swap does not cancel. None can hide an element: an integer is odd, and a real
  /// one is away from zero.
  static Weight draw_weight(Random& random) {
    if constexpr (kIsExact) {
      return random.bits() | 1;
    } else {
      return (random.chance(0.5) ? 1 : -1) * (0.75 + random.fraction() / 2);
    }
  }

  std::vector<Value> weighted_sums(const Schedule& schedule, std::vector<Tensor> originals) const {
    constexpr DType kWeightType = kIsExact ? DType::Int64 : DType::Float64;
    const Projection projection = projection_of(schedule, projected_);
    std::vector<Tensor> inputs;
    auto original = originals.begin();
    for (const std::optional<Variable> variable : projection.weighs) {
      inputs.push_back(variable ? Tensor{{weights_.at(*variable).data(), kWeightType, {{*variable, 1}}}}
                                : std::move(*original++));
    }
    return by_row(evaluate(projection.schedule, formula_.extents, std::move(inputs), threads_,
                           kIsExact ? wrapping_values_of : values_of));
  }

  /// Of a tensor in the output's layout.
  std::vector<Value> weighted_sums(const void* data, DType dtype) const {
    return weighted_sums({{{}, formula_.terms.back().variables}}, as_inputs(data, dtype));
  }

  Slice slice_of(int64_t number) const {
    Slice slice = Slice::whole(formula_.extents);
    for (auto variable = row_variables_.rbegin(); variable != row_variables_.rend(); ++variable) {
      slice.firsts[*variable] = number % formula_.extents[*variable];
      slice.extents[*variable] = 1;
      number /= formula_.extents[*variable];
    }
    return slice;
  }

  std::vector<Tensor> as_inputs(const void* data, DType dtype) const {
    std::vector<Tensor> inputs;
    inputs.push_back({{data, dtype, formula_.output_layout}});
    return inputs;
  }

  std::vector<Value> by_row(const Tensor& sums) const {
    const Walk walk(row_variables_, formula_.extents, sums.view.layout);
    std::vector<int64_t> offsets(walk.points());
    walk.find_offsets(0, offsets);
    std::vector<Value> values;
    for (const int64_t offset : offsets) {
      if constexpr (kIsExact) {
        values.push_back(sums.view.wrapping_at(offset));
      } else {
        values.push_back(sums.view.at(offset));
      }
    }
    return values;
  }

  const Formula& formula_;
  const Variables& projected_;
  int threads_;
  std::map<Variable, std::vector<Weight>> weights_;
  Variables row_variables_;
};

/// Adds the rows with the highest scores, until there are `count`.
void add_highest(const std::vector<double>& scores, size_t count, std::set<int64_t>& rows) {
  std::vector<int64_t> ranking(scores.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  count = std::min(count, ranking.size());
  std::partial_sort(ranking.begin(), ranking.begin() + static_cast<int64_t>(count), ranking.end(),
                    [&](int64_t left, int64_t right) { return scores[left] > scores[right]; });
  for (auto row = ranking.begin(); rows.size() < count; ++row) rows.insert(*row);
}

std::vector<Slice> suspect_integer_rows(const Projector<Wrapping>& projector, const Schedule& schedule,
                                        const Evaluation& evaluation, size_t count) {
  const Touches& touches = evaluation.touches;
  std::vector<double> is_wrong;
  for (const Wrapping difference : projector.differences(schedule, evaluation, wrapping_factor(touches.alpha),
                                                         wrapping_factor(touches.beta)))
    is_wrong.push_back(wrapped_to(evaluation.dtype, difference) != 0 ? 1 : 0);
  std::set<int64_t> rows;
  add_highest(is_wrong, count, rows);
  return projector.slices_of(rows);
}

}  // namespace

Schedule project(const Schedule& schedule, const Variables& projected) {
  return projection_of(schedule, projected).schedule;
}

std::vector<Slice> suspect_rows(const Formula& formula, const Schedule& schedule,
                                const Evaluation& evaluation, const Variables& projected, size_t count,
                                const CheckOptions& options, Tally& tally) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const DType dtype = evaluation.dtype;
  if (is_integer(dtype))
    return suspect_integer_rows({formula, projected, options}, schedule, evaluation, count);
  const Projector<Complex> projector(formula, projected, options);
  const Factors factors(evaluation);
  const std::vector<Complex> differences =
      projector.differences(schedule, evaluation, factors.alpha, factors.beta);
  const std::vector<Complex> sizes = projector.sums_of_magnitudes(evaluation.output.data, dtype);

  const double smallest = precision_of(dtype).smallest;
  std::vector<double> absolute;
  std::vector<double> relative;
  for (size_t row = 0; row < differences.size(); ++row) {
    const double difference = magnitude(differences[row]);
    const bool is_hidden = !std::isfinite(difference);
    if (is_hidden) tally.doubt("NaN or infinities hide the rows that were not compared");
    absolute.push_back(is_hidden ? kInfinity : difference);
    relative.push_back(is_hidden ? kInfinity : difference / (sizes[row].real() + smallest));
  }
  // Rows of small numbers stand out only beside their own size, and rows that cancel only in absolute terms.
  std::set<int64_t> rows;
  add_highest(absolute, count / 2, rows);
  add_highest(relative, count, rows);
  return projector.slices_of(rows);
}

}  // namespace mlc::reference
