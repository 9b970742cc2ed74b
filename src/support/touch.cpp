#include "support/touch.h"

#include "support/text.h"

namespace mlc {

std::string to_string(const Factor& factor) {
  const std::complex<double> value = factor.value();
  if (value.imag() == 0) return format_exactly(value.real());
  return concat('(', format_exactly(value.real()), value.imag() < 0 ? "" : "+", format_exactly(value.imag()),
                "j)");
}

}  // namespace mlc
