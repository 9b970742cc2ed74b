#include "io/write_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "io/descriptor.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

/// The name of a file being written, which is removed unless it has been renamed by then: at the end of the
/// scope, or when a signal ends the process.
class Draft {
 public:
  explicit Draft(std::string path) : path_(std::move(path)) {
    current_path = path_.c_str();
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler == SIG_DFL) std::signal(kSignals[i], remove_and_die);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    unlink(path());
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  }

  const char* path() const { return path_.c_str(); }

 private:
  static void remove_and_die(int signal) {
    unlink(current_path);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
  static inline std::atomic<const char*> current_path = nullptr;

  std::string path_;
  std::array<struct sigaction, kSignals.size()> previous_{};
};

bool is_device_or_pipe(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

/// Follows symbolic links, so that the link stays and its file is replaced.
std::filesystem::path file_behind(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  return std::filesystem::path(".") / (error ? std::filesystem::path(path) : resolved);
}

bool write_parts(const Descriptor& file, std::initializer_list<std::string_view> parts) {
  // A signal is handled only between calls, and some systems refuse a count above 2 GiB.
  constexpr size_t kLargestWrite = size_t{16} << 20;
  for (std::string_view part : parts) {
    while (!part.empty()) {
      const ssize_t count = write(file.number(), part.data(), std::min(part.size(), kLargestWrite));
      if (count < 0 && errno != EINTR) return false;
      part.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }
  return true;
}

void copy_permissions(const std::filesystem::path& from, const Descriptor& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) == 0) fchmod(to.number(), status.st_mode & 0777);
}

}  // namespace

void throw_write_failure(std::string_view path) {
  const std::string reason = std::strerror(errno);
  throw Failure(Cause::WriteFailed, concat("cannot write '", path, "': ", reason));
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    errno = EISDIR;
    throw_write_failure(path);
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw_write_failure(path);
  if (is_device_or_pipe(path)) return;
  if (access(file_behind(path).parent_path().c_str(), W_OK) != 0) throw_write_failure(path);
}

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  check_writable(path);
  if (is_device_or_pipe(path)) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device.is_open() || !write_parts(device, parts)) throw_write_failure(path);
    return;
  }

  const std::filesystem::path target = file_behind(path);
  const Draft draft(target.parent_path() / concat(".mlc-", getpid(), ".part"));
  unlink(draft.path());  // A killed process with our number may have left one.
  const Descriptor file(open(draft.path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) throw_write_failure(path);
  copy_permissions(target, file);
  // Some file systems report a full disk only at the fsync.
  if (!write_parts(file, parts) || fsync(file.number()) != 0) throw_write_failure(path);
  if (std::rename(draft.path(), target.c_str()) != 0) throw_write_failure(path);
}

}  // namespace mlc
