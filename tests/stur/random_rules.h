#pragma once

#include <string>

#include "support/random.h"

namespace mlc::stur {

/// A few rules on inputs of random structure, with the symbols N, M and W. No product has more variables than
/// given.
std::string random_rules(Random& random, int most_variables);

}  // namespace mlc::stur
