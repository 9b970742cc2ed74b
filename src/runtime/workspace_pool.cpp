#include "runtime/workspace_pool.h"

#include "runtime/per_thread.h"

namespace mlc {
namespace {

constexpr int64_t kMostBytesOfThread = int64_t{16} << 20;

struct ThreadWorkspace {
  Buffer buffer;
};

thread_local bool is_thread_workspace_lent = false;

}  // namespace

void WorkspacePool::ReturnToThread::operator()(const Buffer* /*workspace*/) const {
  is_thread_workspace_lent = false;
}

WorkspacePool::LoanOfThread WorkspacePool::take_from_thread() const {
  if (bytes_ > kMostBytesOfThread || is_thread_workspace_lent) return nullptr;
  auto* own = per_thread<ThreadWorkspace>();
  if (own == nullptr) return nullptr;
  if (own->buffer.size() < bytes_) {
    own->buffer = Buffer();  // First, so that the two never exist together.
    own->buffer = Buffer(bytes_);
  }
  is_thread_workspace_lent = true;
  return LoanOfThread(&own->buffer);
}

WorkspacePool::Loan WorkspacePool::take() const {
  Loan loan;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) loan.splice(loan.begin(), idle_, idle_.begin());
  if (loan.empty()) loan.emplace_back(bytes_);
  return loan;
}

void WorkspacePool::give_back(Loan& loan) const {
  const std::scoped_lock lock(mutex_);
  idle_.splice(idle_.begin(), loan);
}

void WorkspacePool::trim() const {
  if (bytes_ <= kMostBytesOfThread) return;
  const std::scoped_lock lock(mutex_);
  idle_.clear();
}

}  // namespace mlc
