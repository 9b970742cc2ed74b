#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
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
    if (const LoanOfThread own = take_from_thread()) return work(own->data());
    Loan loan = take();
    work(loan.front().data());
    give_back(loan);
  }

  /// Frees the large workspaces that no execution is using.
  void trim() const;

 private:
  /// A list of one, so that giving it back cannot fail.
  using Loan = std::list<Buffer>;

  struct ReturnToThread {
    void operator()(const Buffer* workspace) const;
  };
  using LoanOfThread = std::unique_ptr<const Buffer, ReturnToThread>;

  /// Null if the thread may not keep so much, or is using its workspace: an Interruption may run a plan
  /// within a run.
  LoanOfThread take_from_thread() const;
  Loan take() const;
  void give_back(Loan& loan) const;

  int64_t bytes_;
  mutable std::mutex mutex_;
  mutable std::list<Buffer> idle_;
};

}  // namespace mlc
