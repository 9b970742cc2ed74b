#pragma once

#include <MachineLearningCompiler/Error.h>

#include <stdexcept>
#include <string>

namespace mlc {

/// A fault that only the library's callers can commit, and for which the engine has no Cause.
class Refusal : public std::runtime_error {
 public:
  Refusal(ErrorType type, const std::string& message) : std::runtime_error(message), type_(type) {}
  ErrorType type() const { return type_; }

 private:
  ErrorType type_;
};

/// The exception that is being handled.
Error current_error() noexcept;

/// The border of the library: what `work` throws becomes an Error.
template <typename Work>
Error guarded(const Work& work) {
  try {
    work();
    return {};
  } catch (const std::exception&) {
    return current_error();
  }
}

}  // namespace mlc
