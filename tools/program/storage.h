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
  enum class Inputs : uint8_t { AsRequested, AllRandom };

  /// Allocates nothing yet.
  explicit Storage(const Request& request, Inputs inputs = Inputs::AsRequested);

  /// The memory that `load` will take.
  int64_t bytes() const;
  /// Reads the inputs that have files or values, makes room for the random ones, and fills the results with
  /// zeros. Throws Failure.
  void load(std::vector<std::string>& warnings);
  bool has_random_inputs() const { return !random_inputs_.empty(); }
  void fill_random_inputs(uint64_t seed, Spread spread);

  std::map<std::string, const void*> arrays() const;

 private:
  const Request& request_;
  std::map<std::string, const ArrayFile*> files_;
  std::map<std::string, double> scalars_;
  std::map<std::string, RandomInput> random_inputs_;
  std::map<std::string, int64_t> result_bytes_;
  std::map<std::string, Array> arrays_;
};

}  // namespace mlc::cli
