#include "binding/calls.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <variant>

#include "binding/threads.h"
#include "runtime/cache_key.h"
#include "runtime/lru_cache.h"

namespace mlc::python {
namespace {

/// Enough for the shapes that one sweep of a tensor network meets.
constexpr size_t kKeptCalls = 1024;

using ViewAxes = std::vector<int>;
/// A run holds on to its contraction, which other threads may drop from the cache meanwhile.
using Recipe = std::variant<ViewAxes, std::shared_ptr<const Contraction>>;

/// Guarded by the GIL. Never destroyed, since daemon threads may run while the process exits.
struct KeptCalls {
  LruCache<Recipe> recipes{kKeptCalls};
  CacheKey key;

  static KeptCalls& instance() {
    static auto* const calls = new KeptCalls;
    return *calls;
  }
};

std::string_view write_key(const Call& call, int threads, CacheKey& key) {
  const auto add_array = [&](const Array& array) {
    key.add(array.dtype);
    key.add_all(array.shape);
    for (size_t axis = 0; axis < array.shape.size(); ++axis) key.add(array.byte_stride(axis));
  };
  key.start(threads, call.dtype, call.order, call.memory_limit.value_or(-1), call.operands.size(),
            call.out.object != nullptr, call.path.size());
  for (const Array& operand : call.operands) add_array(operand);
  if (call.out.object != nullptr) add_array(call.out);
  key.add_all(call.conjugated);
  for (const std::vector<int>& step : call.path) key.add_all(step);
  return key.finish(call.expression);
}

Recipe make_recipe(const Call& call, int threads) {
  std::vector<Form> inputs;
  for (const Array& operand : call.operands) inputs.push_back(form_of(operand));
  const std::optional<Form> output =
      call.out.object != nullptr ? std::optional(form_of(call.out)) : std::nullopt;
  Signature signature = bind_forms(call.expression, std::move(inputs), call.dtype, output, call.order);
  if (!output && call.conjugated.empty()) {
    if (std::optional<ViewAxes> axes = axes_of_view(signature.tree)) return *std::move(axes);
  }
  return std::make_shared<const Contraction>(std::move(signature), Steering{.conjugated = call.conjugated,
                                                                            .threads = threads,
                                                                            .memory_limit = call.memory_limit,
                                                                            .path = call.path});
}

Recipe find_recipe(const Call& call) {
  KeptCalls& kept = KeptCalls::instance();
  const int threads = default_threads();
  const std::string_view key = write_key(call, threads, kept.key);
  if (const Recipe* known = kept.recipes.find(key)) return *known;
  // Other threads write their keys while this one compiles.
  const std::string own_key(key);
  return kept.recipes.insert(own_key, make_recipe(call, threads));
}

std::optional<Order> read_order(nb::handle order) {
  std::string_view text;
  if (!nb::try_cast(order, text) || (text != "K" && text != "C" && text != "F")) return std::nullopt;
  return static_cast<Order>(text.front());
}

}  // namespace

nb::object run_call(const Call& call) {
  const Recipe recipe = find_recipe(call);
  if (const auto* axes = std::get_if<ViewAxes>(&recipe))
    return rearranged(call.operands.front().object, *axes);
  const Contraction& contraction = *std::get<1>(recipe);
  nb::object result = contraction.run(call.operands, call.out);
  // The user cannot drop a kept call, so it may not sit on much memory.
  contraction.einsum().trim_workspaces();
  return result;
}

nb::object try_plain_call(const nb::tuple& arguments, nb::handle out, nb::handle order) {
  std::string_view expression;
  const std::optional<Order> layout = read_order(order);
  if (arguments.size() < 2 || !layout || !nb::try_cast(arguments[0], expression)) return nb::none();
  const SmallArray<Array> operands = find_arrays(arguments, 1);
  const DType dtype = operands.items().front().dtype;
  const auto is_plain = [&](const Array& array) { return array.object != nullptr && array.dtype == dtype; };
  if (std::ranges::count(kResultDTypes, dtype) == 0 || !std::ranges::all_of(operands.items(), is_plain))
    return nb::none();

  const Call call{expression, operands.items(), find_array(out), dtype, *layout};
  if (out.is_none()) return scalar_or_array(run_call(call));
  return is_plain(call.out) && can_be_output(call.out) ? run_call(call) : nb::none();
}

}  // namespace mlc::python
