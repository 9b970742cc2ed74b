#include "loops/affine/image.h"

#include <isl/constraint.h>

#include "loops/affine/solver.h"
#include "loops/affine/space.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Adds what `0 <= form`, or `0 == form`, says of the one dimension of its domain.
void add_bound(const affine::Context& context, const isl::aff& form, bool is_equality, Bounds& bounds) {
  const auto coefficient = [&](isl_dim_type type, int position) {
    return affine::integer_of(isl::manage(isl_aff_get_coefficient_val(form.get(), type, position)));
  };
  const int64_t scale = coefficient(isl_dim_in, 0);
  if (scale == 0) return;
  Linear rest{affine::integer_of(form.constant_val())};
  const isl::space space = isl::manage(isl_aff_get_space(form.get()));
  for (int position = 0; position < affine::checked(isl_aff_dim(form.get(), isl_dim_param)); ++position) {
    const isl::id parameter = isl::manage(isl_space_get_dim_id(space.get(), isl_dim_param, position));
    rest = rest + to_linear(context.meaning_of(parameter)) * coefficient(isl_dim_param, position);
  }
  const int64_t size = std::abs(scale);
  const Linear limit = rest * (scale > 0 ? -1 : 1);
  if (scale > 0 || is_equality) bounds.begins.push_back(to_expr(limit + Linear{size - 1}) / size);
  if (scale < 0 || is_equality) bounds.ends.push_back(to_expr(limit + Linear{size}) / size);
}

Bounds bounds_of_hull(const affine::Context& context, const isl::set& values) {
  const isl::basic_set hull = isl::manage(isl_set_simple_hull(isl_set_remove_divs(values.copy())));
  if (hull.is_empty()) return {{0}, {0}};
  const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> constraints(
      isl_basic_set_get_constraint_list(hull.get()), isl_constraint_list_free);
  Bounds bounds;
  for (int number = 0; number < affine::checked(isl_constraint_list_size(constraints.get())); ++number) {
    const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
        isl_constraint_list_get_at(constraints.get(), number), isl_constraint_free);
    add_bound(context, isl::manage(isl_constraint_get_aff(constraint.get())),
              affine::checked(isl_constraint_is_equality(constraint.get())), bounds);
  }
  return bounds;
}

}  // namespace

std::vector<Image> elements_reached(const Body& body, const std::string& array,
                                    const std::function<bool(const Access&)>& is_chosen) {
  std::vector<Image> images;
  for (const Access& access : accesses_in(body)) {
    if (access.array == array && is_chosen(access)) images.push_back(elements_of(access));
  }
  return images;
}

std::optional<isl::set> affine::set_of(Context& context, const Image& image, bool must_be_exact) {
  std::vector<std::string> variables;
  Conditions conditions = image.conditions;
  for (const Expr& value : image.values) {
    variables.push_back(hidden_name(concat("value", variables.size())));
    conditions.push_back(is_equal(Expr::variable(variables.back()), value));
  }
  const affine::Space space(context, joined(variables, image.variables));
  if (must_be_exact && !space.where(joined_by(Op::And, conditions))) return std::nullopt;
  return isl::manage(isl_set_project_out(space.where_possibly(conditions).release(), isl_dim_set,
                                         image.values.size(), image.variables.size()));
}

Bounds bounds_of(std::span<const Image> images, const Conditions& known) {
  affine::Context context(kOperationsPerQuestion);
  // A convex hull would lose them.
  context.hide_fixed_divisions();
  try {
    isl::set values = isl::set::empty(isl::space::unit(context.get()).add_unnamed_tuple(1));
    for (Image image : images) {
      image.conditions = joined(std::move(image.conditions), known);
      values = values.unite(*set_of(context, image, false));
    }
    return bounds_of_hull(context, values);
  } catch (const isl::exception&) {
    return {};
  }
}

bool covers(std::span<const Image> parts, std::span<const Image> wanted, const Conditions& known) {
  affine::Context context(kOperationsPerQuestion);
  try {
    for (Image image : wanted) {
      image.conditions = joined(std::move(image.conditions), known);
      isl::set missing = *set_of(context, image, false);
      for (const Image& part : parts) {
        if (const auto covered = set_of(context, part, true)) missing = missing.subtract(*covered);
      }
      if (!missing.is_empty()) return false;
    }
    return true;
  } catch (const isl::exception&) {
    return false;
  }
}

std::optional<Substitution> preimage_of(const Image& image, const std::vector<Expr>& point) {
  affine::Context context(kOperationsPerQuestion);
  try {
    Conditions conditions = image.conditions;
    for (size_t axis = 0; axis < point.size(); ++axis)
      conditions.push_back(is_equal(image.values[axis], point[axis]));
    const affine::Space space(context, image.variables);
    const std::optional<isl::set> sources = space.where(joined_by(Op::And, conditions));
    if (!sources) return std::nullopt;
    const isl::pw_multi_aff last = sources->lexmax_pw_multi_aff();
    Substitution values;
    for (size_t position = 0; position < image.variables.size(); ++position) {
      values[image.variables[position]] = space.expression_for(last.at(static_cast<int>(position)));
    }
    return values;
  } catch (const isl::exception&) {
    return std::nullopt;
  }
}

}  // namespace mlc::ir
