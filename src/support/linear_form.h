// The arithmetic of a constant plus multiples of factors, which wraps around. A form has a `constant` and
// `terms`, each with a `factor` and a `coefficient`. The terms are sorted by their factors, which are
// distinct, and no coefficient is 0.

#pragma once

#include <algorithm>
#include <vector>

#include "support/arithmetic.h"

namespace mlc {

template <typename Form>
void add_term_to_form(Form& form, const typename Form::Term& term) {
  auto place = std::ranges::lower_bound(form.terms, term.factor, {}, &Form::Term::factor);
  if (place == form.terms.end() || place->factor != term.factor)
    place = form.terms.insert(place, {term.factor, 0});
  place->coefficient = wrapping_add(place->coefficient, term.coefficient);
  if (place->coefficient == 0) form.terms.erase(place);
}

template <typename Form>
Form sum_of_forms(Form left, const Form& right) {
  left.constant = wrapping_add(left.constant, right.constant);
  for (const auto& term : right.terms) add_term_to_form(left, term);
  return left;
}

template <typename Form>
Form multiple_of_form(Form form, int64_t factor) {
  form.constant = wrapping_multiply(form.constant, factor);
  for (auto& term : form.terms) term.coefficient = wrapping_multiply(term.coefficient, factor);
  std::erase_if(form.terms, [](const auto& term) { return term.coefficient == 0; });
  return form;
}

}  // namespace mlc
