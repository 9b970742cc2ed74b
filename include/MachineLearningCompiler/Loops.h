// How to compute it: loop nests, their schedules, and the four ways to run them.

#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "Error.h"
#include "Export.h"
#include "TensorExpr.h"
#include "View.h"

namespace mlc::loops {

namespace detail {
struct NestState;
struct CompileSettings;
struct CompiledState;

template <typename T>
constexpr Type type_of() {
  constexpr bool kIsInteger = std::is_integral_v<T> && std::is_signed_v<T>;
  static_assert((kIsInteger || std::is_floating_point_v<T>) && (sizeof(T) == 4 || sizeof(T) == 8),
                "the elements must be int32_t, int64_t, float or double");
  if (kIsInteger) return sizeof(T) == 4 ? Type::Int32 : Type::Int64;
  return sizeof(T) == 4 ? Type::Float32 : Type::Float64;
}

/// Stands for the count of elements that do not lie row by row.
inline constexpr size_t kNotRowMajor = SIZE_MAX;

/// Of the overloads of is_row_major that a container fits, the one with the highest number is called.
template <int Number>
struct Preference : Preference<Number - 1> {};
template <>
struct Preference<0> {};

/// Eigen's matrices and their blocks. One column lies alike in either order.
template <typename Matrix>
auto is_row_major(const Matrix& matrix, Preference<2>) -> decltype(matrix.rowStride() == matrix.colStride()) {
  return matrix.size() == 0 || ((matrix.cols() == 1 || matrix.colStride() == 1) &&
                                (matrix.rows() == 1 || matrix.rowStride() == matrix.cols()));
}
template <typename Matrix>
auto is_row_major(const Matrix&, Preference<1>) -> decltype(bool(Matrix::IsRowMajor)) {
  return bool(Matrix::IsRowMajor);
}
/// Eigen's tensors, whose Layout is 0 for column-major.
template <typename Tensor>
auto is_row_major(const Tensor&, Preference<1>) -> decltype(int(Tensor::Layout) == int(Tensor::NumIndices)) {
  return int(Tensor::NumIndices) <= 1 || int(Tensor::Layout) != 0;
}
/// xtensor's arrays.
template <typename Array>
auto is_row_major(const Array& array, Preference<1>)
    -> decltype(array.layout() == decltype(array.layout())::column_major) {
  return std::size(array.shape()) <= 1 || array.layout() != decltype(array.layout())::column_major;
}
template <typename Container>
bool is_row_major(const Container&, Preference<0>) {
  return true;
}
}  // namespace detail

/// The values of symbols.
using Sizes = std::map<std::string, int64_t>;

/// The caller's memory for an input or an output: all its elements, row-major, or a view of them.
class Argument {
 public:
  template <typename T>
  Argument(std::string tensor, T* data, size_t count)
      : tensor_(std::move(tensor)),
        data_(data),
        count_(count),
        type_(detail::type_of<T>()),
        is_const_(std::is_const_v<T>) {}

  /// From a std::vector, a std::array, an array or the like. A run refuses one that declares another layout,
  /// as Eigen's matrices do by default.
  template <typename Container, typename = decltype(std::data(std::declval<Container&>()))>
  Argument(std::string tensor, Container&& elements)
      : Argument(std::move(tensor), std::data(elements),
                 detail::is_row_major(elements, detail::Preference<2>())
                     ? static_cast<size_t>(std::size(elements))
                     : detail::kNotRowMajor) {}

  /// A view has the tensor's shape, and any strides that keep the elements of an output apart.
  template <typename T>
  Argument(std::string tensor, View<T> view) : Argument(std::move(tensor), view.data, 0) {
    set_view(view.shape, view.strides);
  }

 private:
  friend struct detail::Internals;

  /// Compiled programs hold the size of this class, so a view's numbers go behind the name in `tensor_`.
  MLC_API void set_view(const std::vector<int64_t>& shape, const std::vector<int64_t>& strides);

  std::string tensor_;
  const void* data_;
  size_t count_;
  Type type_;
  bool is_const_;
};

enum class Target { Native, Neon, Avx2, Avx512, Sme };

/// The setters chain: `CompileOptions().threads(4).target(Target::Avx2)`.
class MLC_API CompileOptions {
 public:
  /// The most threads that one run uses, up to 1024. Default, and for 0: omp_get_max_threads(),
  /// within a control group's CPU quota unless the count was set.
  CompileOptions& threads(int count);
  /// Default: Native, the widest that this CPU runs. Code for one that it lacks compiles, but refuses to run.
  CompileOptions& target(Target instructions);

 private:
  friend struct detail::Internals;

  /// Opaque, so that options can be added without breaking compiled programs. Null for the defaults.
  std::shared_ptr<const detail::CompileSettings> settings_;
};

/// A nest as machine code. Copies are cheap and share the code. Many threads may run it at once.
class MLC_API CompiledNest {
 public:
  /// An empty one, which reports an error until another is assigned to it.
  CompiledNest() = default;

  /// Why the nest could not be compiled, if so. Every run then returns the same.
  Error error() const;

  /// Takes each input and output once, in any order, and checks its type and size. An input that overlaps an
  /// output is copied first. The first run with views of new strides compiles the nest for them.
  [[nodiscard]] Error run(const std::vector<Argument>& arguments) const;

 private:
  friend struct detail::Internals;

  std::shared_ptr<const detail::CompiledState> state_;
};

/// Source code, or why there is none.
struct Source {
  std::string text;
  Error error;
};

enum class GpuIndex { BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ };

/// Stands for the one factor of a split that follows from the others.
inline constexpr int64_t kInferred = -1;

/// The loops that compute some tensors. A copy can be scheduled without changing the original.
class MLC_API LoopNest {
 public:
  using Names = std::vector<std::string>;

  /// An empty one, which reports an error until another is assigned to it.
  LoopNest() = default;
  /// Has a block for each output, and for each computed tensor that they depend on.
  explicit LoopNest(const std::vector<TensorExpr>& outputs);
  /// Runs the statements, and then computes any further outputs. A computed tensor gets its block just before
  /// the first of the statements that needs it.
  explicit LoopNest(const std::vector<Stmt>& statements, const std::vector<TensorExpr>& outputs = {});

  /// What is wrong with the tensors or statements, if anything. All that follows then returns the same.
  Error error() const;

  std::string to_string() const;
  Names block_names() const;
  /// Outermost first. Empty if there is no such block.
  Names loop_names(const std::string& block) const;
  /// A copy to print, or one that holds an error.
  Stmt find_block(const std::string& block) const;
  Stmt find_loop(const std::string& block, const std::string& loop) const;

  // The steps of a schedule. One that is refused leaves the nest as it was.

  /// The inner loop makes `factor` passes, or fewer at the end.
  [[nodiscard]] Error split(const std::string& block, const std::string& loop, int64_t factor,
                            const std::string& outer, const std::string& inner);
  /// Into a loop for each factor, outermost first. One may be kInferred.
  [[nodiscard]] Error split(const std::string& block, const std::string& loop,
                            const std::vector<int64_t>& factors, const Names& names);
  /// Outermost first. The loops that are not named keep their places.
  [[nodiscard]] Error reorder(const std::string& block, const Names& loops);
  [[nodiscard]] Error fuse(const std::string& block, const Names& loops, const std::string& fused);
  [[nodiscard]] Error unroll(const std::string& block, const std::string& loop);
  [[nodiscard]] Error vectorize(const std::string& block, const std::string& loop);
  [[nodiscard]] Error parallel(const std::string& block, const std::string& loop);
  [[nodiscard]] Error bind(const std::string& block, const std::string& loop, GpuIndex index);
  /// Computes each element of the producer where it is read.
  [[nodiscard]] Error compute_inline(const std::string& producer);
  /// Computes, in each pass of the consumer's loop, the elements of the producer that this pass reads.
  [[nodiscard]] Error compute_at(const std::string& producer, const std::string& consumer,
                                 const std::string& loop);
  /// All steps of a text such as "C: split(j, 16, jo, ji); vectorize(ji)", or none of them.
  [[nodiscard]] Error schedule(std::string_view text);
  /// Fixes the sizes, and schedules the blocks that no step has named, as `compile` would.
  [[nodiscard]] Error schedule_automatically(const Sizes& sizes = {}, const CompileOptions& options = {});

  /// The blocks that no step has named get the automatic schedule.
  CompiledNest compile(const Sizes& sizes = {}, const CompileOptions& options = {}) const;
  /// Runs the loops one statement at a time, and checks every index. It is slow.
  [[nodiscard]] Error evaluate(const std::vector<Argument>& arguments, const Sizes& sizes = {}) const;
  /// A standalone file with the loops as they are printed. The function takes a pointer for each input, one
  /// for each output, and the symbols, each group in the order of its names.
  Source cpp_source(const std::string& function = "fn") const;
  /// The same for a nest with bound loops. The function takes device pointers, and returns a cudaError_t.
  Source cuda_source(const std::string& function = "fn") const;

 private:
  friend struct detail::Internals;

  std::shared_ptr<const detail::NestState> state_;
};

}  // namespace mlc::loops
