#include "reference/judge.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace mlc::reference {
namespace {

Complex touched(Touch touch, Complex value) {
  const auto relu = [](double part) { return part < 0 ? 0 : part; };  // Keeps NaN.
  if (touch == Touch::Relu) return {relu(value.real()), relu(value.imag())};
  return touch == Touch::Zero ? 0 : value;
}

int64_t touched_integer(Touch touch, int64_t value) {
  return touch == Touch::Zero || (touch == Touch::Relu && value < 0) ? 0 : value;
}

std::string name_of_element(const TensorView& output, int64_t offset) {
  if (output.shape.empty()) return "the result";
  const Strides strides = output.actual_strides();
  std::vector<int64_t> indices;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    indices.push_back(strides[axis] == 0 ? 0 : offset / strides[axis] % output.shape[axis]);
  return concat("element [", join(indices, ", "), "]");
}

}  // namespace

struct Judge::Element {
  int64_t point;   ///< In the reference's result.
  int64_t offset;  ///< In the output.
  Complex got;
  Complex unrounded;  ///< Of the numbers that would be stored as `got`, the nearest to `want`.
  Complex sum;        ///< Of the products alone, times alpha.
  Complex total;      ///< With what the output held before.
  Complex want;       ///< After the last touch.
  double scale;
  double peak;  ///< The greatest magnitude on the way from the sum to the total.

  double error() const { return magnitude(unrounded - want); }
};

Judge::Judge(const Formula& formula, const Schedule& schedule, const Evaluation& evaluation,
             const CheckOptions& options)
    : formula_(formula),
      schedule_(schedule),
      evaluation_(evaluation),
      options_(options),
      precision_(precision_of(evaluation.dtype)),
      rounding_(evaluation),
      factors_(evaluation),
      has_intermediates_(schedule.size() > evaluation.inputs.size() + 1) {
  if (is_narrow_type(evaluation.dtype)) narrowing_.emplace(evaluation.dtype);
}

template <typename Visit>
void Judge::for_each_element(const Slice& slice, const Tensor& sums, const Visit& visit) const {
  const int64_t origin = slice.offset_in(formula_.output_layout);
  const Walk walk(outermost_first(sums.view.layout), slice.extents, formula_.output_layout);
  OffsetWindow window(walk, 256);
  for (int64_t point = 0; point < walk.points();) {
    for (const int64_t offset : window.from(point)) visit(point++, origin + offset);
  }
}

void Judge::compare(const Slice& slice, Tally& tally) const {
  is_integer(evaluation_.dtype) ? compare_integers(slice, tally) : compare_floating(slice, tally);
}

void Judge::compare_integers(const Slice& slice, Tally& tally) const {
  const Tensor sums = evaluate(schedule_, slice.extents, inputs_in(slice, formula_, evaluation_),
                               options_.threads, wrapping_values_of);
  const DType dtype = evaluation_.dtype;
  const Touches& touches = evaluation_.touches;
  const View output = {evaluation_.output.data, dtype};
  const View prior = {evaluation_.adds_to_prior_output() ? evaluation_.prior_output : nullptr, dtype};
  const Wrapping alpha = wrapping_factor(touches.alpha);
  const Wrapping beta = wrapping_factor(touches.beta);
  for_each_element(slice, sums, [&](int64_t point, int64_t offset) {
    const Wrapping sum = alpha * sums.view.wrapping_at(point);
    const Wrapping held = prior.data == nullptr ? 0 : beta * prior.wrapping_at(offset);
    const int64_t total = wrapped_to(dtype, sum + touched_integer(touches.first, wrapped_to(dtype, held)));
    const int64_t want = touched_integer(touches.last, total);
    const int64_t got = wrapped_to(dtype, output.wrapping_at(offset));
    const Wrapping error = static_cast<Wrapping>(std::max(got, want)) - std::min(got, want);
    const double size = want != total ? 0 : std::abs(static_cast<double>(wrapped_to(dtype, sum)));
    if (tally.add(static_cast<double>(error), size, size))
      tally.blame_integer(name_of_element(evaluation_.output, offset), got, want);
  });
}

void Judge::compare_floating(const Slice& slice, Tally& tally) const {
  const Tensor sums =
      evaluate(schedule_, slice.extents, inputs_in(slice, formula_, evaluation_), options_.threads,
               [&](const Step& step) { return rounding_.with_usual_error(step); });
  const View output = {evaluation_.output.data, evaluation_.dtype};
  const View prior = {evaluation_.adds_to_prior_output() ? evaluation_.prior_output : nullptr,
                      evaluation_.dtype};
  const double gain = magnitude(factors_.alpha);
  // Alpha magnifies what a sum has lost to underflow.
  const double least_scale = gain > 1 ? precision_.smallest / precision_.tolerance : 0;
  std::vector<Element> unusual;
  for_each_element(slice, sums, [&](int64_t point, int64_t offset) {
    const Complex bare_sum = sums.view.at(point);
    const Complex sum = times(factors_.alpha, bare_sum);
    const Complex before = prior.data == nullptr
                               ? 0
                               : touched(evaluation_.touches.first, times(factors_.beta, prior.at(offset)));
    const Complex total = sum + before;
    const Complex want = touched(evaluation_.touches.last, total);
    const Complex got = output.at(offset);
    const Complex unrounded = narrowing_ ? narrowing_->nearest_source(got.real(), want.real()) : got;

    const double bare_size = magnitude(bare_sum);
    const double size_before = magnitude(before);
    // The squares of float64 numbers may have left its range.
    const double usual = std::sqrt(sums.squared_scales[point]);
    const double scale =
        gain * std::max({std::isfinite(usual) ? usual : 0, bare_size, least_scale}) + size_before;
    const double peak = std::max({magnitude(total), bare_size, gain * bare_size, size_before});
    const Element element = {point, offset, got, unrounded, sum, total, want, scale, peak};
    if (!tally_if_usual(element, tally)) unusual.push_back(element);
  });
  if (unusual.empty()) return;
  allow_for_worst_rounding(slice, unusual, tally);
  for (const Element& element : unusual) add(element, tally);
  tally.note_unusual_error();
}

bool Judge::tally_if_usual(const Element& element, Tally& tally) const {
  if (may_be_out_of_range(element)) {
    tally.add_out_of_range();
    return true;
  }
  const double error = element.error();
  if (std::isfinite(error) && !tally.allows(error, element.scale)) return false;
  add(element, tally);
  return true;
}

/// Whether the output is NaN or infinite, or the ReLU of minus infinity, with good reason.
bool Judge::may_be_out_of_range(const Element& element) const {
  const Touch touch = evaluation_.touches.last;
  const double reach = element.peak * (1 + precision_.tolerance);
  if (reach <= precision_.largest || touch == Touch::Zero) return false;
  const bool is_any_kind = !is_finite(element.got) || (touch == Touch::Relu && element.got == 0.0);
  if (is_finite(element.total) || is_complex(evaluation_.dtype)) return is_any_kind;

  const bool got_nan = std::isnan(element.got.real());
  const bool want_nan = std::isnan(element.want.real());
  if (!has_intermediates_) return element.got == element.want || (got_nan && want_nan);
  // The kind depends on how the terms are grouped: (2 - 1) * inf is inf, but 2 * inf - inf is NaN.
  return want_nan ? is_any_kind : got_nan || element.got == element.want;
}

void Judge::allow_for_worst_rounding(const Slice& slice, std::vector<Element>& unusual,
                                     const Tally& tally) const {
  // An element may move little by chance, but hardly in all probes.
  constexpr int kProbes = 6;
  constexpr double kProbeMargin = 8;
  constexpr double kUsualMargin = 4;
  std::vector<double> least_scales;
  for (const Element& element : unusual) least_scales.push_back(kUsualMargin * element.scale);
  const auto is_explained = [&](const Element& element) {
    return tally.allows(element.error(), element.scale);
  };
  Random random(options_.seed);
  for (int probe = 0; probe < (has_intermediates_ ? kProbes : 1); ++probe) {
    Numbers losses;
    const auto result_of = [&](const Step& step) {
      if (!step.is_last) return rounding_.moved_by_worst_losses(step, probe, random);
      Tensor result = values_of(step);
      losses = rounding_.worst_losses(step, result);
      return result;
    };
    const Tensor moved = evaluate(schedule_, slice.extents, inputs_in(slice, formula_, evaluation_),
                                  options_.threads, result_of);
    for (size_t index = 0; index < unusual.size(); ++index) {
      Element& element = unusual[index];
      const double shift = magnitude(times(factors_.alpha, moved.view.at(element.point)) - element.sum);
      const double error = magnitude(factors_.alpha) * losses[element.point] + kProbeMargin * shift;
      element.scale = std::fmax(element.scale, least_scales[index] + error / precision_.tolerance);
    }
    if (std::ranges::all_of(unusual, is_explained)) return;
  }
}

void Judge::add(const Element& element, Tally& tally) const {
  // What a touch makes zero shows nothing of its sum.
  const double size = element.want == 0.0 && element.total != 0.0 ? 0 : magnitude(element.sum);
  if (narrowing_ && size > 0 && tally.allows(element.error(), element.scale)) {
    // It is right, but so would be the results of many wrong sums.
    if (!narrowing_->has_all_digits(element.got.real())) return tally.add_out_of_range();
    if (size < narrowing_->spacing_at(element.got.real())) return tally.add_lost();
  }
  if (tally.add(element.error(), element.scale, size)) {
    tally.blame(name_of_element(evaluation_.output, element.offset), element.got, element.want);
  }
}

}  // namespace mlc::reference
