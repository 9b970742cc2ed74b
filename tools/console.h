#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>

namespace mlc::cli {

/// In ascending order of gravity.
enum class ExitStatus {
  Success = 0,
  CheckFailed = 1,
  BadInput = 2,
  NoResources = 3,
  Bug = 70,
  Interrupted = 130
};

/// Why a command or a case of a suite could not be done.
struct Fault {
  ExitStatus status = ExitStatus::BadInput;
  std::string message;
};

Fault fault_of(const std::exception& error);

enum class Stream { Stdout, Stderr };

/// Where the report of a command with these outputs goes: to stderr if one of them takes stdout. Throws
/// Failure if two of them collide.
Stream report_stream_beside(std::span<const std::string> outputs);

/// Writes at once. Throws Failure if that fails.
void print(std::string_view text, Stream stream = Stream::Stdout);

void print_to_stderr(std::string_view text);
void print_warning(std::string_view message);
void print_error(std::string_view message);

}  // namespace mlc::cli
