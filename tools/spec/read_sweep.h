// Sweeps in a suite's JSON. Every function throws Failure, and no sweep is empty.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/sweep.h"
#include "support/json.h"

namespace mlc::cli {

/// The labels in a key of `dims`: "m", or several as "m=n=k" or "m,n,k".
std::vector<std::string> read_tied_labels(const std::string& key);

/// `sizes` is a list or a range.
Sweep read_size_sweep(const std::vector<std::string>& labels, const Json& sizes);

/// Empty if this key and value of a case ask for no sweep of a setting.
std::optional<Sweep> read_setting_sweep(const std::string& key, const Json& value);

}  // namespace mlc::cli
