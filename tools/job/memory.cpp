#include "job/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr int64_t kKibibyte = 1024;
/// For generated code, the planner and the reference.
constexpr int64_t kReserveBytes = int64_t{32} << 20;

/// The number after `key` on the first line that starts with it.
std::optional<int64_t> number_in_file(const std::string& path, std::string_view key = "") {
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

int64_t machine_room() {
  const std::optional<int64_t> available = number_in_file("/proc/meminfo", "MemAvailable:");
  return available ? *available * kKibibyte : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

struct CgroupVersion {
  std::string_view controller;  ///< How its line in /proc/self/cgroup is told from the others.
  std::string_view root;
  std::string_view limit_file;
  std::string_view stat_key;  ///< In memory.stat: what the kernel cannot reclaim, unlike cached files.
};

constexpr CgroupVersion kCgroupV1 = {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                                     "total_rss "};
constexpr CgroupVersion kCgroupV2 = {"::", "/sys/fs/cgroup", "/memory.max", "anon "};

std::string own_cgroup(const CgroupVersion& version) {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const size_t found = line.find(version.controller);
    if (found != std::string::npos) return line.substr(found + version.controller.size());
  }
  return "";
}

/// Every group above ours binds as well. In a container, only the topmost may be visible.
int64_t cgroup_room(const CgroupVersion& version) {
  int64_t room = kMaxSize;
  for (std::string group = own_cgroup(version) + "/"; group.find('/') != std::string::npos;) {
    group.resize(group.rfind('/'));
    const std::string folder = concat(version.root, group);
    const int64_t limit = number_in_file(concat(folder, version.limit_file)).value_or(kMaxSize);
    if (limit == kMaxSize) continue;
    room = std::min(room, limit - number_in_file(folder + "/memory.stat", version.stat_key).value_or(0));
  }
  return room;
}

std::optional<int64_t> resource_limit(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return std::min<rlim_t>(limit.rlim_cur, kMaxSize / 4096);
}

int64_t room_under_limit(int resource, std::string_view usage_key) {
  const std::optional<int64_t> limit = resource_limit(resource);
  return limit ? *limit - number_in_file("/proc/self/status", usage_key).value_or(0) * kKibibyte : kMaxSize;
}

int64_t address_room() {
  return std::min(room_under_limit(RLIMIT_AS, "VmSize:"), room_under_limit(RLIMIT_DATA, "VmData:"));
}

/// Stacks take addresses, but hardly any memory.
int64_t stack_bytes(int threads) {
  constexpr int64_t kUsualStackBytes = int64_t{8} << 20;
  return (threads - 1) * resource_limit(RLIMIT_STACK).value_or(kUsualStackBytes);
}

}  // namespace

void check_room_for_threads(int threads) {
  if (threads == 1 || stack_bytes(threads) + kReserveBytes <= address_room()) return;
  throw Failure(Cause::OutOfMemory,
                concat("not enough memory: the stacks of ", threads, " threads need ", stack_bytes(threads),
                       " bytes, more than ulimit leaves; lower --threads"));
}

MemoryRoom memory_room(int threads) {
  MemoryRoom room = std::min<MemoryRoom>(
      {{machine_room(), "the machine"},
       {std::min(cgroup_room(kCgroupV1), cgroup_room(kCgroupV2)), "the control group's memory limit"},
       {address_room() - stack_bytes(threads), "ulimit"}},
      [](const MemoryRoom& left, const MemoryRoom& right) { return left.bytes < right.bytes; });
  room.bytes = std::max<int64_t>(room.bytes - kReserveBytes, 0);
  return room;
}

int64_t room_beyond(int64_t needed, int threads, std::string_view needers) {
  check_room_for_threads(threads);
  const MemoryRoom room = memory_room(threads);
  if (needed <= room.bytes) return room.bytes - needed;
  throw Failure(Cause::OutOfMemory, concat("not enough memory: ", needers, " need ", needed, " bytes (",
                                           format_bytes(static_cast<double>(needed)), "), but ", room.bound,
                                           " leaves ", format_bytes(static_cast<double>(room.bytes))));
}

}  // namespace mlc::cli
