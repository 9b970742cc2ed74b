#include "support/touch.h"

#include "support/text.h"

namespace mlc {

std::string to_string(const Factor& factor) {
  const std::complex<double> value = factor.value();
  if (value.imag() == 0) return format_exactly(value.real());
  return concat('(', format_exactly(value.real()), value.imag() < 0 ? "" : "+", format_exactly(value.imag()),
                "j)");
}

std::string formula_of(const Touches& touches, std::string_view output, std::string_view sum) {
  const auto scaled = [](const Factor& factor, std::string_view term) {
    return factor.is_one() ? std::string(term) : concat(to_string(factor), " * ", term);
  };
  const auto touched = [](Touch touch, const std::string& term) {
    return touch == Touch::None ? term : concat(name_of(touch), '(', term, ')');
  };
  const std::string prior =
      touches.first == Touch::Zero ? "" : touched(touches.first, scaled(touches.beta, output)) + " + ";
  return touched(touches.last, prior + scaled(touches.alpha, sum));
}

}  // namespace mlc
