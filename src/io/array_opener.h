// From the names that users give to the arrays that they mean. Opening throws Failure.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/archive.h"
#include "io/array_file.h"

namespace mlc {

/// Opens arrays that describe themselves, and each archive only once.
class ArrayOpener {
 public:
  /// NumPy saves bfloat16 as untyped pairs of bytes. They are read only if the user has stated that type.
  explicit ArrayOpener(std::optional<DType> stated = std::nullopt) : stated_(stated) {}

  /// Takes "FILE.npy", "ARCHIVE:KEY", or "ARCHIVE" if it holds one array.
  ArrayFile open(const std::string& name);
  /// Takes "ARCHIVE:*" as well, for all its arrays in its order.
  std::vector<ArrayFile> open_all(const std::string& name);

 private:
  /// Gives a .npy file's content, or else adds the file to the archives.
  std::optional<Stored> read(const std::string& path);
  ArrayFile open_in(const std::string& path, const std::optional<std::string>& key);

  std::optional<DType> stated_;
  std::map<std::string, Archive> archives_;
};

/// Whether the name is a raw one, and its ".bin" not just the end of a key.
bool is_raw_input(const std::string& name);

/// The file must have just the size for this type and shape.
ArrayFile open_raw_array(const std::string& name, DType dtype, const std::optional<Shape>& shape);

}  // namespace mlc
