// Einsums on the caller's own memory: four element types, any strides, and control over the work.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "Error.h"
#include "Export.h"
#include "UnaryType.h"

namespace mlc {

namespace detail {
struct PlanSettings;
struct PlanState;
}  // namespace detail

/// A tensor in memory that someone else owns. Element (i, j) is data[i * strides[0] + j * strides[1]].
template <typename T>
struct View {
  T* data;
  /// Empty for a scalar.
  std::vector<int64_t> shape;
  /// In elements; empty for row-major. They may be negative, and those of an input may be zero.
  std::vector<int64_t> strides;

  View(T* first_element, std::vector<int64_t> extents, std::vector<int64_t> steps = {})
      : data(first_element), shape(std::move(extents)), strides(std::move(steps)) {}

  /// A view that can write converts to one that only reads.
  template <typename Mutable, typename = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  View(const View<Mutable>& view) : View(view.data, view.shape, view.strides) {}
};

/// What a plan computes, and with which resources:
///
///     output = last_touch(first_touch(beta * output) + alpha * einsum)
///
/// The setters chain: `PlanOptions().alpha(2).threads(4)`. The plan reports a value that it cannot use.
class MLC_API PlanOptions {
 public:
  /// Default: 1.
  PlanOptions& alpha(std::complex<double> factor);
  /// With 0, the output is never read. Default: 0, or 1 if a first touch is set.
  PlanOptions& beta(std::complex<double> factor);
  /// Default: None. Complex numbers have no ReLU.
  PlanOptions& first_touch(UnaryType touch);
  PlanOptions& last_touch(UnaryType touch);
  /// The most threads that one execution uses, up to 1024. Default, and for 0: omp_get_max_threads(),
  /// within a control group's CPU quota unless the count was set.
  PlanOptions& threads(int count);
  /// The most working memory that one execution uses, beyond its inputs and output. Default: no limit.
  PlanOptions& memory_limit(size_t bytes);
  /// The order of the products, as opt_einsum writes it: each step takes these operands out of the list and
  /// appends their product. Default, and if empty: the order that a search finds.
  PlanOptions& path(std::vector<std::vector<int>> steps);
  /// How the steps run, such as "lanes(j); block(k=128)". The planner chooses whatever it leaves open.
  PlanOptions& schedule(std::string_view text);
  /// The profile to plan for: a built-in one such as "zen3", or a file from `mlc calibrate`. This CPU must
  /// run its instructions. Default, and if empty: that of MLC_MACHINE, or else this CPU's.
  PlanOptions& machine(std::string_view name_or_file);
  /// Times schedules for about this long while compiling, on tensors of its own, and keeps the fastest. The
  /// last bits of a result may then differ from one compilation to the next. Default: 0, for none.
  PlanOptions& tune(double seconds);

 private:
  friend struct detail::PlanSettings;

  /// Opaque, so that options can be added without breaking compiled programs. Null for the defaults.
  std::shared_ptr<const detail::PlanSettings> settings_;
};

/// An einsum, compiled for the shapes and strides of some views. Copies are cheap and share the code. Many
/// threads may execute one plan at once, also inside an OpenMP region, and the output may overlap an input.
template <typename T>
class MLC_API EinsumPlan {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> ||
                    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                "the element type must be float, double, or a std::complex of either");

 public:
  /// An empty plan, which reports an error until another is assigned to it.
  EinsumPlan() = default;
  /// Touches no element, so the views' data may be null if every execution is given its own.
  EinsumPlan(std::string_view expression, const std::vector<View<const T>>& inputs, const View<T>& output,
             const PlanOptions& options = {});

  /// Why the plan could not be compiled, if so. Every execution then returns the same.
  Error error() const;

  /// Runs on the data of the views.
  [[nodiscard]] Error execute() const;
  /// Runs on other data, laid out as the views are.
  [[nodiscard]] Error execute(std::initializer_list<const T*> inputs, T* output) const;
  [[nodiscard]] Error execute(const std::vector<const T*>& inputs, T* output) const;

  /// The floating-point operations of the einsum, in the order that was planned.
  double flops() const;
  /// The working memory of one execution whose output overlaps no input.
  size_t workspace_bytes() const;
  /// What was planned, with nothing left open. Added to this plan's options, the two give the same code on
  /// the same machine, without a search for the path. Both are empty if there is an error.
  std::vector<std::vector<int>> path() const;
  std::string schedule() const;

 private:
  std::shared_ptr<const detail::PlanState> state_;
};

extern template class EinsumPlan<float>;
extern template class EinsumPlan<double>;
extern template class EinsumPlan<std::complex<float>>;
extern template class EinsumPlan<std::complex<double>>;

}  // namespace mlc
