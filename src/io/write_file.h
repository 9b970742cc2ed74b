// All output files are written here; destination.h tells what their names stand for. Everything throws
// Failure (WriteFailed), and is for one thread at a time.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/descriptor.h"

namespace mlc {

struct FileContent {
  std::string name;
  std::string header;
  std::string_view body;  ///< Follows the header.
};

/// Replaces all of the files or none: a failed write or a signal that ends the process leaves the old files
/// and nothing else. Each keeps its mode, and its owner and group where the user may set them. Whoever has an
/// old file mapped keeps its old bytes. A descriptor, a device or a pipe is simply written to.
void write_files(std::span<const FileContent> files);

/// A set of one.
void write_file(const std::string& name, std::string_view content);

/// An output that is written in place, so that it can be read while it grows. A file is emptied first.
class OutputStream {
 public:
  explicit OutputStream(std::string name);
  void append(std::string_view bytes) const;

 private:
  std::string name_;
  Descriptor descriptor_;
};

}  // namespace mlc
