#include "io/kernel_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "io/destination.h"
#include "io/write_file.h"
#include "support/descriptor.h"
#include "support/failure.h"
#include "support/json.h"
#include "support/text.h"

namespace mlc {
namespace {

constexpr std::string_view kManifestName = "manifest.json";
/// Adding a key keeps it; changing or removing one raises it.
constexpr int kManifestVersion = 1;

std::string file_name_of(const KernelListing& kernel) { return kernel.name + ".bin"; }

std::string format_manifest(const std::vector<KernelListing>& kernels, Target target) {
  using OrderedJson = nlohmann::ordered_json;
  OrderedJson entries = OrderedJson::array();
  for (const KernelListing& kernel : kernels) {
    entries.push_back(
        {{"file", file_name_of(kernel)}, {"description", kernel.description}, {"bytes", kernel.code.size()}});
    if (!kernel.work.empty()) entries.back().update({{"arguments", kernel.arguments}, {"work", kernel.work}});
  }
  const OrderedJson manifest = {{"version", kManifestVersion},
                                {"target", name_of(target)},
                                {"objdump", facts_of(target).objdump},
                                {"kernels", entries}};
  return manifest.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

/// The kernels' files of an earlier dump in the folder. None if its manifest is missing or not one of ours.
std::vector<std::string> earlier_kernel_files(const std::string& folder) {
  constexpr int64_t kMaxManifestBytes = int64_t{64} << 20;
  const std::string path = concat(folder, kManifestName);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    const Json manifest = Json::parse(read_file(path, kMaxManifestBytes).view);
    if (!manifest.contains("objdump")) return {};
    std::vector<std::string> files;
    for (const Json& kernel : manifest.at("kernels")) {
      const std::string file = kernel.at("file");
      if (file.ends_with(".bin") && file.find('/') == std::string::npos) files.push_back(folder + file);
    }
    return files;
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace

Dump dump_kernels(const std::string& folder, const std::vector<KernelListing>& kernels, Target target) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Failure(Cause::WriteFailed, concat("cannot create '", folder, "': ", error.message()));

  Dump dump{folder.ends_with('/') ? folder : folder + '/', target, std::ssize(kernels),
            format_manifest(kernels, target)};
  std::vector<FileContent> files;
  for (const KernelListing& kernel : kernels) {
    files.push_back({.name = dump.folder + file_name_of(kernel),
                     .body = {reinterpret_cast<const char*>(kernel.code.data()), kernel.code.size()}});
  }
  files.push_back({.name = concat(dump.folder, kManifestName), .body = dump.manifest});

  const std::vector<std::string> earlier_files = earlier_kernel_files(dump.folder);
  write_files(files);
  // They would be disassembled along with the new ones, perhaps as another target's code.
  for (const std::string& file : earlier_files) {
    if (std::ranges::count(files, file, &FileContent::name) == 0) std::filesystem::remove(file, error);
  }
  return dump;
}

void add_to_perf_map(const std::vector<KernelListing>& kernels) {
  const std::string path = concat("/tmp/perf-", getpid(), ".map");
  const Descriptor map(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (!map.is_open()) throw_write_failure(path);
  for (const KernelListing& kernel : kernels) {
    const auto start = reinterpret_cast<size_t>(kernel.code.data());
    if (dprintf(map.number(), "%zx %zx mlc_%s\n", start, kernel.code.size(), kernel.name.c_str()) < 0) {
      throw_write_failure(path);
    }
  }
}

}  // namespace mlc
