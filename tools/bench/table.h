#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "bench/row.h"
#include "spec/suite.h"

namespace mlc::cli {

/// The results of a suite as text, a line at a time.
class Table {
 public:
  Table(const Suite& suite, bool has_baseline);

  std::string heading() const;
  /// Also counts the row for the summary.
  std::string line(const Row& row);
  std::string summary() const;

 private:
  std::string first_columns(const std::string& name, const std::string& sizes,
                            const SweptSettings& settings) const;

  size_t name_width_ = 0;
  std::map<std::string, size_t> setting_widths_;  ///< Each swept setting has a column.
  bool has_check_ = false;
  bool has_baseline_;
  int64_t points_ = 0;
  int64_t failed_ = 0;
  int64_t modelled_ = 0;
  int64_t roofed_ = 0;
  double log_share_sum_ = 0;
};

}  // namespace mlc::cli
