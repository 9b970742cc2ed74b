#include "loops/affine/bounds_check.h"

#include <algorithm>

#include "loops/affine/solver.h"
#include "loops/affine/space.h"
#include "loops/ir/facts.h"
#include "loops/ir/print.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Whether, whatever the symbols, the access either never runs or meets `fault` at some time.
bool is_inevitable(const Access& access, const Conditions& runs, const Expr& fault) {
  affine::Context context(kOperationsPerQuestion);
  try {
    const affine::Space space(context, access.variables());
    const isl::set passes = space.where_possibly(runs);
    return passes.params().is_subset(passes.intersect(space.where(fault).value()).params());
  } catch (const isl::exception&) {
    return false;
  }
}

void check_access(const Access& access, const Array& array, const Program& program) {
  Facts facts(ranges_of_symbols(program));
  for (const For* loop : access.loops) facts.enter(*loop);
  const Conditions runs = joined(conditions_on(program.symbols), access.conditions());
  for (size_t axis = 0; axis < access.indices.size(); ++axis) {
    const Expr& index = access.indices[axis];
    if (facts.proves_at_most(0, index) && facts.proves_at_most(index, array.shape[axis], 1)) continue;
    const Expr fault = either(is_less(index, 0), is_at_most(array.shape[axis], index));
    const Conditions goes_wrong = joined(runs, {fault});
    const std::optional<Solution> example = are_affine(goes_wrong) ? solve(goes_wrong) : std::nullopt;
    if (!example || !example->is_certain || !is_inevitable(access, runs, fault)) continue;

    const auto assignment = [](const auto& entry) { return concat(entry.first, " = ", entry.second); };
    const bool is_read_by_other = !access.tensor.empty() && !access.is_write();
    throw Failure(
        Cause::OutOfBounds,
        concat(is_read_by_other ? concat("in '", access.tensor, "', ") : "", to_string(access),
               " lies outside '", array.name, "', whose shape is [", join(array.shape, ", ", excerpt_of),
               example->values.empty() ? "]" : "], at ", join(example->values, ", ", assignment)));
  }
}

}  // namespace

void check_bounds(const Program& program) {
  for (const Access& access : accesses_in(program.body)) {
    const auto global = std::ranges::find(program.arrays, access.array, &Array::name);
    ensure(access.local || global != program.arrays.end(), "a checked program is valid");
    check_access(access, access.local ? *access.local : *global, program);
  }
}

}  // namespace mlc::ir
