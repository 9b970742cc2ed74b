#include "console.h"

#include <algorithm>
#include <cstdio>
#include <new>

#include "io/destination.h"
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

Stream report_stream_beside(std::span<const std::string> outputs) {
  check_distinct_outputs(outputs);
  return std::ranges::any_of(outputs, is_stdout) ? Stream::Stderr : Stream::Stdout;
}

void print(std::string_view text, Stream stream) {
  std::FILE* const file = stream == Stream::Stdout ? stdout : stderr;
  if (std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0) {
    throw_write_failure(stream == Stream::Stdout ? "standard output" : "standard error");
  }
}

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void print_warning(std::string_view message) { print_to_stderr(concat("mlc: warning: ", message, '\n')); }

void print_error(std::string_view message) { print_to_stderr(concat("mlc: error: ", message, '\n')); }

}  // namespace mlc::cli
