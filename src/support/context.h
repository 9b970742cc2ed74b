#pragma once

#include <string_view>

#include "support/failure.h"
#include "support/text.h"

namespace mlc {

/// Runs `work`. A Failure that it throws gets "context: " before its message.
template <typename Work>
auto with_context(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    throw Failure(failure.cause(), concat(context, ": ", failure.what()));
  }
}

}  // namespace mlc
