#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/random_input.h"
#include "program/request.h"

namespace mlc::cli {

/// The memory of a program's inputs, outputs and preprocessed tensors.
class Storage {
 public:
  /// Allocates nothing yet.
  explicit Storage(const Request& request);

  /// The memory that `load` will take.
  int64_t bytes() const;
  /// Reads or draws the inputs, and fills the others with zeros. Throws Failure.
  void load(std::vector<std::string>& warnings);

  std::map<std::string, const void*> arrays() const;
  std::vector<void*> arguments_of(const ir::Program& loops) const;

 private:
  const Request& request_;
  std::map<std::string, const ArrayFile*> files_;
  std::map<std::string, RandomInput> random_inputs_;
  std::map<std::string, int64_t> result_bytes_;
  std::map<std::string, Array> arrays_;
};

}  // namespace mlc::cli
