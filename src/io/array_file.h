#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "io/convert.h"
#include "io/npy.h"
#include "io/stored.h"
#include "io/write_file.h"
#include "io/zip.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace mlc {

/// An array in a file, of which only the header has been read. A job is judged by these before it is loaded.
struct ArrayFile {
  std::string name;  ///< As the user gave it.
  NpyHeader header;
  Stored content;
  int64_t data_offset = 0;

  /// The layout of the file, which loading keeps.
  Strides strides() const;
};

/// Elements in memory, ready to compute with.
struct Array {
  const void* data = nullptr;
  std::shared_ptr<const void> owner;
  ConversionNotes notes;
};

/// Opens arrays by name, and each archive only once.
class ArrayOpener {
 public:
  /// Takes "FILE.npy", "FILE.npz:KEY", or "FILE.npz" if it holds one array. Throws Failure.
  ArrayFile open(const std::string& name);

 private:
  Stored find_content(const std::string& name);

  std::map<std::string, ZipArchive> archives_;
};

/// Whether the name ends in ".bin", which stands for bare elements in C order.
bool is_raw_name(std::string_view name);

/// Throws Failure unless the file has just the size for this type and shape.
ArrayFile open_raw_array(const std::string& name, DType dtype, const Shape& shape);

/// Reads the header of .npy content, and checks that the elements are there. Throws Failure.
ArrayFile open_npy_content(const std::string& name, const Stored& content);

/// The memory that load_array will take: nothing if the file's bytes serve as they lie.
int64_t bytes_to_load(const ArrayFile& file, DType dtype);

/// Throws Failure, also rather than drop imaginary parts.
Array load_array(const ArrayFile& file, DType dtype);

/// As load_array, but a file in Fortran order is copied into C order.
Array load_array_in_c_order(const ArrayFile& file, DType dtype);

/// Throws the Failure that saving an array is bound to throw, so that no long job is run in vain.
void check_can_save_array(const std::string& path);

/// C-order elements as .npy, or bare for a raw name, for write_files. It refers to `data`.
FileContent array_file_content(const std::string& path, DType dtype, const Shape& shape, const void* data);

}  // namespace mlc
