#pragma once

#include "program/request.h"
#include "reference/random_fill.h"
#include "support/buffer.h"

namespace mlc::cli {

/// Random data for an input that has no file. Of a huge tensor with few unique elements, only the pages that
/// hold those take memory.
class RandomInput {
 public:
  RandomInput(const Request& request, const stur::Tensor& tensor);

  /// The memory that it takes once it is filled.
  int64_t bytes() const { return sparse_bytes_.value_or(Buffer::footprint(request_->bytes_of(*tensor_))); }
  /// Throws Failure.
  Array allocate() const;
  void fill(void* data, uint64_t seed, Spread spread) const;

 private:
  /// Calls `visit(offset, count)` for runs that cover the unique elements, as long as it returns true.
  template <typename Visit>
  bool for_each_unique_run(const Visit& visit) const;
  std::optional<int64_t> count_sparse_bytes() const;

  const Request* request_;
  const stur::Tensor* tensor_;
  std::optional<int64_t> sparse_bytes_;
};

}  // namespace mlc::cli
