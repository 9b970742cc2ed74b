#pragma once

#include <stdexcept>
#include <string>

namespace mlc {

/// Why a job was refused. The command line turns it into an exit status, the library into an ErrorType.
enum class Cause {
  ExpectedLeftBracket,
  ExpectedRightBracket,
  ExpectedArrow,
  ExpectedComma,
  ExpectedLabel,
  InvalidExpression,
  TooFewInputs,
  TooManyInputs,
  WrongShape,
  WrongType,
  UnknownName,
  InvalidProgram,
  OutOfBounds,
  IllegalSchedule,
  InvalidOption,
  UnreadableFile,
  LimitExceeded,
  OutOfMemory,
  WriteFailed,
};

/// A fault in what the user gave, or a lack of resources. The message speaks in the user's terms.
class Failure : public std::runtime_error {
 public:
  Failure(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

[[noreturn]] void throw_internal_error(const char* expectation, const char* file, unsigned line);

/// Checks one of our own invariants, in every build type. A breach is a bug and throws std::logic_error.
inline void ensure(bool holds, const char* expectation, const char* file = __builtin_FILE(),
                   unsigned line = __builtin_LINE()) {
  if (!holds) throw_internal_error(expectation, file, line);
}

}  // namespace mlc
