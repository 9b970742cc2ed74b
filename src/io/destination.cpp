#include "io/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <map>
#include <optional>

#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

namespace fs = std::filesystem;

/// Leaves the last part as it is. A folder that cannot be resolved stays too, for the write to fail on.
fs::path with_real_folder(const fs::path& path) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  return (error ? folder : real) / path.filename();
}

std::optional<int> own_descriptor_at(const fs::path& path) {
  const std::string digits = path.filename();
  int number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (digits != std::to_string(number)) return std::nullopt;
  for (const char* folder : {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"}) {
    if (path == with_real_folder(fs::path(folder) / digits)) return number;
  }
  return std::nullopt;
}

[[noreturn]] void throw_cannot_write(std::string_view name, std::string_view reason) {
  throw Failure(Cause::WriteFailed, concat("cannot write '", name, "': ", reason));
}

void check_open_for_writing(const Destination& destination) {
  const int flags = fcntl(destination.descriptor, F_GETFL);
  if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return;
  throw_cannot_write(destination.name,
                     concat("descriptor ", destination.descriptor, " is not open for writing"));
}

/// A file is replaced by renaming a new one, which is the folder's to permit.
void check_folder_permits_renaming(const Destination& destination) {
  const std::string folder = destination.path.parent_path();
  struct stat of_file{};
  const bool exists = stat(destination.path.c_str(), &of_file) == 0;
  if (access(folder.c_str(), W_OK) != 0) {
    if (errno == ENOENT) throw_write_failure(destination.name);
    const std::string reason = std::strerror(errno);
    throw_cannot_write(destination.name,
                       concat("the folder '", folder, "' takes no new file (", reason, ")",
                              exists ? ", and one is needed to replace the old file safely" : ""));
  }
  struct stat of_folder{};
  const bool is_sticky = stat(folder.c_str(), &of_folder) == 0 && (of_folder.st_mode & S_ISVTX) != 0;
  const uid_t user = geteuid();
  if (exists && is_sticky && user != 0 && user != of_file.st_uid && user != of_folder.st_uid) {
    throw_cannot_write(destination.name,
                       concat("the folder '", folder, "' lets only the owner of a file replace it"));
  }
}

}  // namespace

Destination find_destination(const std::string& name) {
  constexpr int kMostLinks = 40;  // As in Linux, which then refuses the name.
  if (name == "-")
    return {.name = name, .kind = Destination::Kind::OwnDescriptor, .descriptor = STDOUT_FILENO};
  // Link by link, since the last may dangle, and one on the way may be a descriptor.
  fs::path path = with_real_folder(name);
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    if (const std::optional<int> descriptor = own_descriptor_at(path)) {
      return {.name = name, .kind = Destination::Kind::OwnDescriptor, .descriptor = *descriptor};
    }
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = with_real_folder(path.parent_path() / target);
  }
  return {name, fs::is_other(name, error) ? Destination::Kind::DeviceOrPipe : Destination::Kind::File, path};
}

bool is_stdout(const std::string& name) {
  const int descriptor = find_destination(name).descriptor;
  if (descriptor == STDOUT_FILENO) return true;
  struct stat named{};
  struct stat printed{};
  if ((descriptor >= 0 ? fstat(descriptor, &named) : stat(name.c_str(), &named)) != 0) return false;
  // Nothing is spoiled where a terminal or /dev/null gets both.
  return fstat(STDOUT_FILENO, &printed) == 0 && !S_ISCHR(printed.st_mode) && named.st_dev == printed.st_dev &&
         named.st_ino == printed.st_ino;
}

void check_writable(const std::string& name) {
  const Destination destination = find_destination(name);
  if (destination.kind == Destination::Kind::OwnDescriptor) return check_open_for_writing(destination);
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) throw_cannot_write(name, std::strerror(EISDIR));
  if (access(name.c_str(), W_OK) != 0 && errno != ENOENT) throw_write_failure(name);
  if (destination.kind == Destination::Kind::File) check_folder_permits_renaming(destination);
}

void check_distinct_outputs(std::span<const std::string> names) {
  const std::string* on_stdout = nullptr;
  std::map<std::pair<int, fs::path>, std::string> taken;
  for (const std::string& name : names) {
    if (is_stdout(name)) {
      if (on_stdout != nullptr) {
        throw Failure(Cause::InvalidOption, concat("two outputs, '", *on_stdout, "' and '", name,
                                                   "', both go to stdout; write one of them to a file"));
      }
      on_stdout = &name;
    }
    const Destination destination = find_destination(name);
    const auto [first, is_new] = taken.try_emplace({destination.descriptor, destination.path}, name);
    if (is_new || destination.path == "/dev/null") continue;
    throw Failure(Cause::InvalidOption,
                  concat("the output '", name, "' is given twice",
                         first->second == name ? "" : concat(", once as '", first->second, "'")));
  }
}

void throw_write_failure(std::string_view name) { throw_cannot_write(name, std::strerror(errno)); }

}  // namespace mlc
