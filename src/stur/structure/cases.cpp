#include "stur/structure/cases.h"

namespace mlc::stur {
namespace {

/// The value of an expression in a part of its region.
struct Case {
  Region region;
  Expr value;
};
/// They are disjoint, and the expression is zero everywhere else.
using Cases = std::vector<Case>;

/// Of a function, or of the division that inverts its last operand.
bool keeps_zero(ir::Op op) { return op != ir::Op::Exp && op != ir::Op::Log && op != ir::Op::Sigmoid; }

bool is_plain_number(const Expr& value) {
  return value.op() == ir::Op::Constant || value.op() == ir::Op::Cast;
}
void add_case(Cases& cases, const Region& region, const Expr& value) {
  if (!region.is_empty()) cases.push_back({region, value});
}

bool is_additive(const Expr& value) {
  return value.op() == ir::Op::Add || value.op() == ir::Op::Min || value.op() == ir::Op::Max;
}

/// With one more case for the rest of the region.
Cases with_zeros(Cases cases, Region region, ir::Type type) {
  for (const Case& part : cases) region = region - part.region;
  add_case(cases, region, Expr::constant(type, 0));
  return cases;
}

Cases cases_of_load(const Model& model, const Expr& load, const Region& region) {
  const Node& node = model.node(load.name());
  Cases cases;
  add_case(cases, region & node.at(node.is_input ? node.unique : node.nonzero, load.operands()), load);
  if (!node.is_input) return cases;
  for (const Copy& copy : node.copies) {
    const Expr source = load.with_operands(substituted(copy.source, pairing(node.axes, load.operands())));
    add_case(cases, region & node.at(copy.region, load.operands()),
             copy.coefficient == 1 ? source : Expr::constant(model.type, copy.coefficient) * source);
  }
  return cases;
}

Cases cases_of(const Model& model, const Expr& value, const Region& region) {
  if (is_zero(value)) return {};
  if (is_plain_number(value)) return {{region, value}};
  if (value.op() == ir::Op::Load) return cases_of_load(model, value, region);

  const auto cases_in = [&](const Expr& operand, const Region& part) {
    Cases cases = cases_of(model, operand, part);
    return is_additive(value) || !keeps_zero(value.op()) ? with_zeros(cases, part, model.type) : cases;
  };
  if (value.op() != ir::Op::Multiply && !is_additive(value)) {
    Exprs operands = value.operands();
    Cases cases = cases_in(operands.back(), region);
    for (Case& part : cases) {
      operands.back() = part.value;
      part.value = value.with_operands(operands);
    }
    return cases;
  }
  Cases cases;
  for (const Case& left : cases_in(value[0], region)) {
    for (const Case& right : cases_in(value[1], left.region)) {
      if (is_zero(left.value) && is_zero(right.value)) continue;
      const bool adds_zero = value.op() == ir::Op::Add && (is_zero(left.value) || is_zero(right.value));
      const Expr& other = is_zero(left.value) ? right.value : left.value;
      cases.push_back({right.region, adds_zero ? other : value.with_operands({left.value, right.value})});
    }
  }
  return cases;
}

}  // namespace

Region support_of(const Model& model, const Expr& value, const Region& region) {
  if (is_zero(value)) return model.universe.none();
  if (is_plain_number(value) || !keeps_zero(value.op())) return region;
  if (value.op() == ir::Op::Load) {
    const Node& node = model.node(value.name());
    return region & node.at(node.nonzero, value.operands());
  }
  if (is_additive(value)) return support_of(model, value[0], region) | support_of(model, value[1], region);
  if (value.op() == ir::Op::Multiply) return support_of(model, value[1], support_of(model, value[0], region));
  return support_of(model, value.operands().back(), region);
}

Region support_of(const Model& model, const Term& term) {
  Region support = term.coefficient == 0 ? model.universe.none() : term.region;
  for (const Expr& factor : term.factors) support = support_of(model, factor, support);
  return support;
}

Terms resolve_reads(const Model& model, const Term& term) {
  if (term.coefficient == 0 || term.region.is_empty()) return {};
  Terms parts = {term};
  parts.front().factors.clear();
  for (const Expr& factor : term.factors) {
    Terms longer;
    for (const Term& part : parts) {
      for (const Case& next : cases_of(model, factor, part.region)) {
        Term& product = longer.emplace_back(part);
        product.region = next.region;
        product.multiply(next.value);
      }
    }
    parts = std::move(longer);
  }
  return parts;
}

}  // namespace mlc::stur
