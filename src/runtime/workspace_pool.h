#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>

#include "support/buffer.h"

namespace mlc {

/// Working memory of one size, for any number of executions at once. A small workspace belongs to the calling
/// thread and serves all plans, so it takes no lock. Large ones belong to the pool, and go with it.
class WorkspacePool {
 public:
  explicit WorkspacePool(int64_t bytes) : bytes_(bytes) {}

  int64_t bytes() const { return bytes_; }

  /// Calls work(workspace). Throws Failure (OutOfMemory).
  template <typename Work>
  void lend(const Work& work) const {
    if (bytes_ == 0) return work(nullptr);
    if (std::byte* own = workspace_of_thread()) return work(own);
    Loan loan = take();
    work(loan.front().data());
    give_back(loan);
  }

  /// Frees the large workspaces that no execution is using.
  void trim() const;

 private:
  /// A list of one, so that giving it back cannot fail.
  using Loan = std::list<Buffer>;

  /// Null if the thread may not keep so much.
  std::byte* workspace_of_thread() const;
  Loan take() const;
  void give_back(Loan& loan) const;

  int64_t bytes_;
  mutable std::mutex mutex_;
  mutable std::list<Buffer> idle_;
};

}  // namespace mlc
