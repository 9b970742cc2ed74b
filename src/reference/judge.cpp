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
  Complex sum;    ///< Of the products alone.
  Complex total;  ///< With what the output held before.
  Complex want;   ///< After the last touch.
  double scale;

  double error() const { return magnitude(got - want); }
};

Judge::Judge(const Formula& formula, const Schedule& schedule, const Evaluation& evaluation,
             const CheckOptions& options)
    : formula_(formula),
      schedule_(schedule),
      evaluation_(evaluation),
      options_(options),
      precision_(precision_of(evaluation.dtype)),
      rounding_(evaluation),
      has_intermediates_(schedule.size() > evaluation.inputs.size() + 1) {}

void Judge::compare(const Slice& slice, Tally& tally) const {
  const Tensor sums =
      evaluate(schedule_, slice.extents, inputs_in(slice, formula_, evaluation_), options_.threads,
               [&](const Step& step) { return rounding_.with_usual_error(step); });
  const View output = {evaluation_.output.data, evaluation_.dtype};
  const View prior = {evaluation_.prior_output, evaluation_.dtype};
  const int64_t origin = slice.offset_in(formula_.output_layout);
  const auto element_at = [&](int64_t point, int64_t offset) {
    const Complex sum = sums.view.at(point);
    const Complex before = prior.data == nullptr ? 0 : touched(evaluation_.touches.first, prior.at(offset));
    // The squares of float64 numbers may have left its range.
    const double usual = std::sqrt(sums.squared_scales[point]);
    const double scale = std::max(std::isfinite(usual) ? usual : 0, magnitude(sum)) + magnitude(before);
    const Complex total = sum + before;
    return Element{point, offset, output.at(offset), sum, total, touched(evaluation_.touches.last, total),
                   scale};
  };

  std::vector<Element> unusual;
  const Walk walk(outermost_first(sums.view.layout), slice.extents, formula_.output_layout);
  OffsetWindow window(walk, 256);
  for (int64_t point = 0; point < walk.points();) {
    for (const int64_t offset : window.from(point)) {
      const Element element = element_at(point++, origin + offset);
      if (!tally_if_usual(element, tally)) unusual.push_back(element);
    }
  }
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
  const double reach = magnitude(element.total) * (1 + precision_.tolerance);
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
      const double shift = magnitude(moved.view.at(element.point) - element.sum);
      const double error = losses[element.point] + kProbeMargin * shift;
      element.scale = std::fmax(element.scale, least_scales[index] + error / precision_.tolerance);
    }
    if (std::ranges::all_of(unusual, is_explained)) return;
  }
}

void Judge::add(const Element& element, Tally& tally) const {
  // What a touch makes zero shows nothing of its sum.
  const double size = element.want == 0.0 && element.total != 0.0 ? 0 : magnitude(element.sum);
  if (tally.add(element.error(), element.scale, size)) {
    tally.blame(name_of_element(evaluation_.output, element.offset), element.got, element.want);
  }
}

}  // namespace mlc::reference
