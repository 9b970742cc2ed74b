#include "binding/calls.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "binding/threads.h"
#include "runtime/cache_key.h"
#include "runtime/lru_cache.h"

namespace mlc::python {
namespace {

/// Enough for the shapes that one sweep of a tensor network meets.
constexpr size_t kKeptCalls = 1024;

/// Shapes that come only a few times keep their draft, which is quicker to compile. Others get its revision.
constexpr int kCallsOfDraft = 8;

/// A view, or else a contraction.
struct Recipe {
  std::vector<int> axes_of_view;
  /// A run holds on to it, since other threads may drop it from the cache meanwhile.
  std::shared_ptr<const Contraction> contraction;
  /// Until the draft is replaced; 0 if it is none.
  int calls_left = 0;

  /// Whether this call is the one to replace the draft.
  bool count_call() {
    if (calls_left == 0) return false;
    return --calls_left == 0;
  }
};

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

Recipe make_recipe(const Call& call, int threads, Drafting drafting) {
  std::vector<Form> inputs;
  for (const Array& operand : call.operands) inputs.push_back(form_of(operand));
  const std::optional<Form> output =
      call.out.object != nullptr ? std::optional(form_of(call.out)) : std::nullopt;
  Signature signature = bind_forms(call.expression, std::move(inputs), call.dtype, output, call.order);
  if (!output && call.conjugated.empty()) {
    if (auto axes = axes_of_view(signature.tree)) return {.axes_of_view = *std::move(axes)};
  }
  const Steering steering{.conjugated = call.conjugated,
                          .threads = threads,
                          .memory_limit = call.memory_limit,
                          .path = call.path,
                          .drafting = drafting};
  return {.contraction = std::make_shared<const Contraction>(std::move(signature), steering),
          .calls_left = drafting == Drafting::Draft ? kCallsOfDraft : 0};
}

/// It lasts until the GIL is next given away.
const Recipe& find_recipe(const Call& call) {
  KeptCalls& kept = KeptCalls::instance();
  const int threads = default_threads();
  const std::string_view key = write_key(call, threads, kept.key);
  Recipe* const known = kept.recipes.find(key);
  if (known != nullptr && !known->count_call()) return *known;
  // Other threads write their keys while this one compiles.
  const std::string own_key(key);
  const Drafting drafting = known == nullptr ? Drafting::Draft : Drafting::Revision;
  Recipe made = make_recipe(call, threads, call.memory_limit ? Drafting::None : drafting);
  return kept.recipes.insert(own_key, {}) = std::move(made);
}

std::optional<Order> read_order(nb::handle order) {
  std::string_view text;
  if (!nb::try_cast(order, text) || (text != "K" && text != "C" && text != "F")) return std::nullopt;
  return static_cast<Order>(text.front());
}

}  // namespace

nb::object run_call(const Call& call) {
  const Recipe& recipe = find_recipe(call);
  if (!recipe.contraction) return rearranged(call.operands.front().object, recipe.axes_of_view);
  const std::shared_ptr<const Contraction> contraction = recipe.contraction;
  nb::object result = contraction->run(call.operands, call.out);
  // The user cannot drop a kept call, so it may not sit on much memory.
  contraction->einsum().trim_workspaces();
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
