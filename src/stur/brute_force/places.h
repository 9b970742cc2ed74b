#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stur/program.h"

namespace mlc::stur::brute_force {

/// Where the elements of a tensor lie in its packed array.
class Places {
 public:
  static constexpr int64_t kNone = -1;

  Places(const Tensor& tensor, const ir::Sizes& sizes);

  /// The row-major offset of the element whose indices the point starts with. kNone if it is outside the
  /// array.
  int64_t of(std::span<const int64_t> point) const;

 private:
  using Formula = std::function<int64_t(std::span<const int64_t>)>;
  static Formula formula_for(const ir::Expr& integer, const std::vector<std::string>& variables);

  Shape shape_;
  std::vector<Formula> indices_;
};

/// For each place of a packed array, the row-major offset in the tensor of the element that lies there, or
/// kNone. Throws Failure if an element lies outside the array, or two in one place.
std::vector<int64_t> elements_by_place(const Program& program, const Tensor& tensor, const ir::Sizes& sizes);

}  // namespace mlc::stur::brute_force
