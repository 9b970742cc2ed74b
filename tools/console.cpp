#include "console.h"

#include <cstdio>
#include <new>

#include "io/write_file.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::cli {

Fault fault_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) {
    const bool no_resources =
        failure->cause() == Cause::OutOfMemory || failure->cause() == Cause::WriteFailed;
    return {no_resources ? ExitStatus::NoResources : ExitStatus::BadInput, error.what()};
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return {ExitStatus::NoResources, "not enough memory"};
  return {ExitStatus::Bug, concat(error.what(), " (this is a bug in mlc)")};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw_write_failure("standard output");
  }
}

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void print_warning(std::string_view message) { print_to_stderr(concat("mlc: warning: ", message, '\n')); }

void print_error(std::string_view message) { print_to_stderr(concat("mlc: error: ", message, '\n')); }

}  // namespace mlc::cli
