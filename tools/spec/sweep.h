#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "spec/spec.h"

namespace mlc::cli {

/// A number, or the title of a choice.
using SweptValue = std::variant<int64_t, std::string>;
/// By the setting's key in a spec.
using SweptSettings = std::map<std::string, SweptValue>;

/// The values that one part of a spec takes in turn. That part is either the size of some labels, which are
/// thus tied together, or a setting such as the threads.
struct Sweep {
  /// A value that is no number, such as a type or a schedule.
  struct Choice {
    std::string title;  ///< What the results call it.
    std::string text;   ///< As typed after the option.
  };

  std::vector<std::string> labels;
  std::string setting;

  int64_t count = 0;
  /// The values are the choices, or else the listed numbers, or else a range, which takes no memory.
  std::vector<Choice> choices;
  std::vector<int64_t> listed;
  int64_t from = 0;
  int64_t step = 1;

  bool is_of_sizes() const { return !labels.empty(); }
  /// "m=n=k" or "threads".
  std::string name() const;
  /// For a choice, its index.
  int64_t number(int64_t index) const { return listed.empty() ? from + index * step : listed[index]; }
  SweptValue value(int64_t index) const;
  void apply(int64_t index, Spec& spec) const;
};

std::string format_swept_value(const SweptValue& value);

/// "k=16 m=8 threads=2".
std::string format_swept(const NamedDims& sizes, const SweptSettings& settings = {});

}  // namespace mlc::cli
