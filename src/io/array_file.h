#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/array_header.h"
#include "io/stored.h"
#include "io/write_file.h"
#include "support/context.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace mlc {

/// An array in a file, of which only the header has been read. A job is judged by these before it is loaded.
struct ArrayFile {
  std::string name;  ///< As the user gave it.
  ArrayHeader header;
  Stored content;
  int64_t data_offset = 0;

  /// The layout of the file, which loading keeps.
  Strides strides() const;
};

/// Elements in memory, ready to compute with.
struct Array {
  const void* data = nullptr;
  std::shared_ptr<const void> owner;
  bool is_inexact = false;  ///< Converting them may have changed a value.
};

/// Runs `work`, and names the file in a Failure that it throws.
template <typename Work>
auto while_reading(const std::string& name, const Work& work) {
  return with_context(concat("cannot read '", name, "'"), work);
}

/// Whether the name ends in ".bin", which stands for bare elements in C order.
bool is_raw_name(std::string_view name);

/// Reads the header of .npy content, and checks that the elements are there. Throws Failure.
ArrayFile open_npy_content(const std::string& name, const Stored& content);

/// The memory that load_array will take: nothing if the file's bytes serve as they lie.
int64_t bytes_to_load(const ArrayFile& file, DType dtype);

/// Throws Failure, also rather than drop imaginary parts or fractions.
Array load_array(const ArrayFile& file, DType dtype);

/// By NumPy's rules: the axes align from the right, and those of extent 1 may repeat.
bool can_broadcast(const Shape& from, const Shape& to);

/// As load_array, but copied if need be into C order and this shape, to which the file's can broadcast.
Array load_array_in_c_order(const ArrayFile& file, DType dtype, const Shape& shape);
int64_t bytes_to_load_in_c_order(const ArrayFile& file, DType dtype, const Shape& shape);

/// Throws the Failure that saving an array is bound to throw, so that no long job is run in vain.
void check_can_save_array(const std::string& path);

/// C-order elements as .npy, or bare for a raw name, for write_files. It refers to `data`.
FileContent array_file_content(const std::string& path, DType dtype, const Shape& shape, const void* data);

}  // namespace mlc
