#pragma once

#include "support/failure.h"

namespace mlc {

template <typename Work>
void allowing_refusal(const Work& work) {
  try {
    work();
  } catch (const Failure& failure) {
    ensure(*failure.what() != '\0', "a refusal names its cause");
  }
}

}  // namespace mlc
