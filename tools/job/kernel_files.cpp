#include "job/kernel_files.h"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

#include "io/descriptor.h"
#include "io/write_file.h"
#include "report/json_report.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::cli {

Dump dump_kernels(const std::string& folder, const std::vector<KernelListing>& kernels, Target target) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Failure(Cause::WriteFailed, concat("cannot create '", folder, "': ", error.message()));

  Dump dump{.folder = folder.ends_with('/') ? folder : folder + '/', .target = target};
  for (const KernelListing& kernel : kernels) {
    dump.kernels.push_back({kernel.name + ".bin", kernel.description, std::ssize(kernel.code)});
    write_file(dump.folder + dump.kernels.back().file,
               {{reinterpret_cast<const char*>(kernel.code.data()), kernel.code.size()}});
  }
  write_file(dump.folder + "manifest.json", {format_json_manifest(dump)});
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

}  // namespace mlc::cli
