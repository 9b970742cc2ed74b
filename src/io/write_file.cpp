#include "io/write_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <list>
#include <utility>
#include <vector>

#include "io/destination.h"
#include "support/text.h"

namespace mlc {
namespace {

/// Puts off a fatal signal until the end of the scope, so that drafts can be removed first.
class PostponedSignals {
 public:
  PostponedSignals() {
    struct sigaction note{};  // Without SA_RESTART, to break off a wait for a pipe.
    note.sa_handler = [](int signal) { arrived = signal; };
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler == SIG_DFL) sigaction(kSignals[i], &note, nullptr);
    }
  }
  PostponedSignals(const PostponedSignals&) = delete;
  PostponedSignals& operator=(const PostponedSignals&) = delete;
  ~PostponedSignals() {
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
    if (const int signal = arrived.exchange(0)) std::raise(signal);
  }

  static void throw_if_one_arrived(std::string_view name) {
    if (arrived == 0) return;
    errno = EINTR;
    throw_write_failure(name);
  }

 private:
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};
  static inline std::atomic<int> arrived = 0;

  std::array<struct sigaction, kSignals.size()> previous_{};
};

void write_bytes(const Descriptor& file, std::string_view bytes, std::string_view name) {
  // A signal is noticed only between calls, and some systems refuse a count above 2 GiB.
  constexpr size_t kLargestWrite = size_t{16} << 20;
  while (!bytes.empty()) {
    PostponedSignals::throw_if_one_arrived(name);
    const ssize_t count = write(file.number(), bytes.data(), std::min(bytes.size(), kLargestWrite));
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // An inherited pipe may be non-blocking.
      pollfd wanted{.fd = file.number(), .events = POLLOUT};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      throw_write_failure(name);
    }
  }
}

void copy_owner_and_mode(const std::filesystem::path& from, const Descriptor& to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return;
  // Only root may give a file away, but anyone may choose among their own groups.
  const bool has_owner = fchown(to.number(), old.st_uid, static_cast<gid_t>(-1)) == 0;
  const bool has_group = fchown(to.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(to.number(), old.st_mode & (has_owner && has_group ? 07777 : 0777));
}

/// The new content of a file, under another name in its folder. It is removed unless it has been renamed.
class Draft {
 public:
  Draft(Destination destination, size_t number)
      : destination_(std::move(destination)),
        path_(destination_.path.parent_path() / concat(".mlc-", getpid(), '-', number, ".part")) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void fill(const FileContent& content) const {
    unlink(path_.c_str());  // A killed process with our number may have left one.
    const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file.is_open()) throw_write_failure(content.name);
    copy_owner_and_mode(destination_.path, file);
    write_bytes(file, content.header, content.name);
    write_bytes(file, content.body, content.name);
    // Some file systems report a full disk only here.
    if (fsync(file.number()) != 0) throw_write_failure(content.name);
    PostponedSignals::throw_if_one_arrived(content.name);
  }

  void replace_old_file() const {
    if (std::rename(path_.c_str(), destination_.path.c_str()) != 0) throw_write_failure(destination_.name);
  }

 private:
  Destination destination_;
  std::filesystem::path path_;
};

int open_in_place(const std::string& name) {
  const Destination destination = find_destination(name);
  if (destination.kind != Destination::Kind::OwnDescriptor) {
    return open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  }
  check_writable(name);
  return fcntl(destination.descriptor, F_DUPFD_CLOEXEC, 0);
}

}  // namespace

void write_files(std::span<const FileContent> files) {
  for (const FileContent& file : files) check_writable(file.name);
  const PostponedSignals signals;
  std::list<Draft> drafts;
  std::vector<const FileContent*> streamed;
  for (const FileContent& file : files) {
    const Destination destination = find_destination(file.name);
    if (destination.kind == Destination::Kind::File) {
      drafts.emplace_back(destination, drafts.size()).fill(file);
    } else {
      streamed.push_back(&file);
    }
  }
  // After the drafts, since it cannot be taken back, and before the renaming, since it may fail.
  for (const FileContent* file : streamed) {
    const OutputStream stream(file->name);
    stream.append(file->header);
    stream.append(file->body);
  }
  for (const Draft& draft : drafts) draft.replace_old_file();
}

void write_file(const std::string& name, std::string_view content) {
  write_files(std::array{FileContent{.name = name, .body = content}});
}

OutputStream::OutputStream(std::string name) : name_(std::move(name)), descriptor_(open_in_place(name_)) {
  if (!descriptor_.is_open()) throw_write_failure(name_);
}

void OutputStream::append(std::string_view bytes) const { write_bytes(descriptor_, bytes, name_); }

}  // namespace mlc
