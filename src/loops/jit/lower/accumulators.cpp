#include "loops/jit/lower/accumulators.h"

#include <algorithm>

namespace mlc::jit {

void Accumulators::around(const Usage& usage, int64_t passes, const std::function<void()>& body) {
  scopes_.push_back({&usage, passes, code_.depth(), std::ssize(conditions_)});
  body();
  for (const Total& total : scopes_.back().totals) flush(total);
  scopes_.pop_back();
}

void Accumulators::when(const Integer& condition, CodeBuilder::Condition kind,
                        const std::function<void()>& body) {
  if (!condition.known()) conditions_.push_back(condition);
  integers_.when(condition, kind, body);
  if (!condition.known()) conditions_.pop_back();
}

/// Whether it is known at the start of the scope which of the elements it will update.
bool Accumulators::is_settled_in(const Scope& scope, const Elements& elements) const {
  const auto is_known = [&](const Integer& value) { return integers_.depth_of(value) <= scope.depth; };
  return (elements.is_shared() || is_known(elements.active)) &&
         std::all_of(conditions_.begin() + scope.first_condition, conditions_.end(), is_known);
}

Accumulators::Scope* Accumulators::widest_scope(const Elements& elements, ir::Update update) {
  const bool rounds_much = update == ir::Update::Add && elements.array->type == ir::Type::Float32;
  Scope* widest = nullptr;
  double terms = 1;
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (scope->usage->at(elements.array->slot) != update ||
        integers_.depth_of(elements.offset) > scope->depth)
      break;
    // Once a loop is spanned, going further gains too little to pay for records, or for errors.
    const double more_terms = terms * static_cast<double>(scope->passes);
    const bool is_too_long = rounds_much && more_terms > std::max<double>(terms, kMostTermsInSequence);
    if (terms > 1 && (is_too_long || !is_settled_in(*scope, elements))) break;
    terms = more_terms;
    if (terms > 1 || elements.is_shared()) widest = &*scope;
  }
  return widest;
}

Register Accumulators::record(Scope& scope, const Integer& active) {
  for (const Record& known : scope.records) {
    if (known.region == code_.region_number() && known.active == active) return known.lanes;
  }
  const Register lanes = code_.variable(integers_.in_register(0), scope.depth);
  code_.assign(lanes,
               integers_.in_register(active.known() ? active : integers_.apply(Opcode::Or, lanes, active)));
  scope.records.push_back({code_.region_number(), active, lanes});
  return lanes;
}

bool Accumulators::try_update(const Elements& elements, ir::Update update, int copy,
                              const std::function<Register(Register)>& updated) {
  Scope* scope = widest_scope(elements, update);
  if (scope == nullptr) return false;

  const VectorMath math(code_, elements.format());
  Total wanted{elements, update};
  if (elements.is_shared()) wanted.elements.active = math.all_lanes();
  if (is_settled_in(*scope, elements)) {
    wanted.conditions.assign(conditions_.begin() + scope->first_condition, conditions_.end());
  } else {
    const bool records_lanes = !wanted.elements.active.known();
    const Register lanes = record(*scope, records_lanes ? elements.active : 1);
    if (records_lanes) wanted.elements.active = lanes;
    wanted.conditions = {lanes};
  }
  // Inactive lanes may gather anything, so long as they never reach memory.
  const Register mask =
      wanted.elements.active == elements.active ? Register() : math.mask_of(elements.active);

  auto total = std::ranges::find_if(scope->totals, [&](const Total& known) {
    return known.elements == wanted.elements && known.conditions == wanted.conditions;
  });
  if (total == scope->totals.end()) total = scope->totals.insert(total, std::move(wanted));
  Register& sum = total->copies[copy];
  if (!sum) sum = code_.variable(identity_of(math, update), scope->depth);
  const Register value = updated(sum);
  code_.assign(sum, mask ? math.select(mask, value, sum) : value);
  return true;
}

void Accumulators::flush(const Total& total, size_t conditions_met) const {
  if (conditions_met < total.conditions.size()) {
    return integers_.when(total.conditions[conditions_met], CodeBuilder::Condition::Opaque,
                          [&] { flush(total, conditions_met + 1); });
  }
  const VectorMath math(code_, total.elements.format());
  std::vector<Register> sums;
  for (const auto& [copy, sum] : total.copies) sums.push_back(sum);
  for (size_t next = 0; next + 1 < sums.size(); next += 2)
    sums.push_back(combine(math, total.update, sums[next], sums[next + 1]));
  memory_.write(total.elements, total.update, sums.back());
}

}  // namespace mlc::jit
