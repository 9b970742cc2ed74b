#pragma once

#include <string>

#include "support/random.h"

namespace mlc::stur {

/// A few rules on inputs of random structure, with the symbols N, M and W. No product has more variables than
/// given.
std::string random_rules(Random& random, int most_variables);

/// A rule or two on unions of strided sets and short runs, both in `:U` and as comparisons.
std::string random_strided_rules(Random& random);

}  // namespace mlc::stur
