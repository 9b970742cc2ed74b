// The limits that Linux's control groups put on this process. /proc and /sys are looked for under `root`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlc {

/// The number after `key` on the first line that starts with it.
std::optional<int64_t> number_in_file(const std::string& path, std::string_view key = "");

/// The folders of this process's group and of all above it, which bind as well. In a container, only the
/// topmost may exist. `controller` is one of version 1, such as "cpu", or empty for version 2.
std::vector<std::string> control_group_folders(std::string_view controller, const std::string& root);

/// How many cores' worth of time the process may use, rounded up.
std::optional<int> cpu_quota(const std::string& root = "");

}  // namespace mlc
