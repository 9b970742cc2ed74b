#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/failure.h"

namespace mlc {

/// What a call threw, if it threw a Failure.
struct Refusal {
  std::optional<Cause> cause;
  std::string message = "nothing was refused";
};

template <typename Call>
Refusal refusal_of(const Call& call) {
  try {
    call();
  } catch (const Failure& failure) {
    return {failure.cause(), failure.what()};
  }
  return {};
}

inline std::string repeated(std::string_view text, size_t times) {
  std::string result;
  for (size_t count = 0; count < times; ++count) result += text;
  return result;
}

}  // namespace mlc
