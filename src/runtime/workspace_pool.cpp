#include "runtime/workspace_pool.h"

#include "runtime/per_thread.h"

namespace mlc {
namespace {

constexpr int64_t kMostBytesOfThread = int64_t{16} << 20;

struct ThreadWorkspace {
  Buffer buffer;
};

}  // namespace

std::byte* WorkspacePool::workspace_of_thread() const {
  ThreadWorkspace* own = bytes_ <= kMostBytesOfThread ? per_thread<ThreadWorkspace>() : nullptr;
  if (own == nullptr) return nullptr;
  if (own->buffer.size() < bytes_) {
    own->buffer = Buffer();  // First, so that the two never exist together.
    own->buffer = Buffer(bytes_);
  }
  return own->buffer.data();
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
