#pragma once

#include <set>
#include <string>
#include <string_view>

#include "bench/row.h"
#include "io/write_file.h"
#include "spec/suite.h"

namespace mlc::cli {

/// A field that no spreadsheet takes for a formula, and no reader for two fields.
std::string csv_text_field(std::string_view text);

/// Each row is in the file when `add` returns. Both methods throw Failure.
class CsvFile {
 public:
  CsvFile(const std::string& path, const Suite& suite);
  void add(const Row& row);

 private:
  OutputStream file_;
  std::set<std::string> swept_labels_;
};

}  // namespace mlc::cli
