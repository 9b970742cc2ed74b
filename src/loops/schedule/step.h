#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "loops/ir/program.h"

namespace mlc::ir {

/// Replaces a loop by several, outermost first. The last passes are cut short where factors do not divide.
struct Split {
  static constexpr int64_t kInferred = -1;

  std::string loop;
  /// The extent of each new loop. One at most is kInferred.
  std::vector<int64_t> factors;
  std::vector<std::string> names;
};

/// Puts some loops of a nest in this order, outermost first. The others keep their places.
struct Reorder {
  std::vector<std::string> loops;
};

/// Replaces neighbouring loops, outermost first, by one.
struct Fuse {
  std::vector<std::string> loops;
  std::string name;
};

/// Unroll, vectorize, parallel and bind.
struct Mark {
  std::string loop;
  LoopKind kind = LoopKind::Serial;
};

/// Computes each element where it is read.
struct Inline {};

/// Computes, in each pass of a consumer's loop, the elements that this pass reads.
struct ComputeAt {
  std::string consumer;
  std::string loop;
};

struct Step {
  /// The name of a block, or of an array that loops outside any block write.
  std::string tensor;
  std::variant<Split, Reorder, Fuse, Mark, Inline, ComputeAt> action;
};

/// Applies the step to each of the tensor's nests that has the loops that it names. Throws Failure:
/// UnknownName, IllegalSchedule if a dependence or the shape of the nest forbids it, or InvalidOption.
Program apply_step(Program program, const Step& step);

/// The loops that steps on this tensor can name, outermost first. Throws Failure (UnknownName).
std::vector<std::string> loops_of(const Program& program, const std::string& tensor);

/// Reads lines of the form `TENSOR: step; step`. Throws Failure, with a caret.
std::vector<Step> parse_schedule(std::string_view text);

/// In the text form: "C: split(j, 16, jo, ji)".
std::string to_string(const Step& step);

}  // namespace mlc::ir
