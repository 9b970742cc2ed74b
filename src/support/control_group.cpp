#include "support/control_group.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {
namespace {

/// Lines are "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2.
std::string own_group(std::string_view controller, const std::string& root) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(file, number, ':') &&
                                               std::getline(file, controllers, ':') &&
                                               std::getline(file, group);) {
    if (concat(',', controllers, ',').find(concat(',', controller, ',')) != std::string::npos) return group;
  }
  return "";
}

}  // namespace

std::optional<int64_t> number_in_file(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const char* start = line.c_str() + key.size();
    char* end = nullptr;
    const int64_t number = std::strtoll(start, &end, 10);
    return end == start ? std::nullopt : std::optional(std::min(number, kMaxSize));
  }
  return std::nullopt;
}

std::vector<std::string> control_group_folders(std::string_view controller, const std::string& root) {
  std::vector<std::string> folders;
  for (std::string group = own_group(controller, root) + "/"; group.find('/') != std::string::npos;) {
    group.resize(group.rfind('/'));
    folders.push_back(concat(root, "/sys/fs/cgroup/", controller, group));
  }
  return folders;
}

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> least;
  const auto limit_to = [&](int64_t quota, int64_t period) {
    if (quota <= 0 || period <= 0) return;
    const int64_t cores = 1 + (quota - 1) / period;
    least = static_cast<int>(std::min<int64_t>(cores, least.value_or(std::numeric_limits<int>::max())));
  };
  for (const std::string& folder : control_group_folders("cpu", root)) {
    limit_to(number_in_file(folder + "/cpu.cfs_quota_us").value_or(0),
             number_in_file(folder + "/cpu.cfs_period_us").value_or(0));
  }
  for (const std::string& folder : control_group_folders("", root)) {
    int64_t quota = 0;  // Stays so for "max".
    int64_t period = 0;
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    limit_to(quota, period);
  }
  return least;
}

}  // namespace mlc
