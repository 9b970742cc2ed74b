#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace mlc {

/// Replaces the file by the given parts, whole or not at all: a failed write or a signal that ends the
/// process leaves the old file and nothing else. Whoever has the old file mapped keeps its old bytes.
/// A device or a pipe is simply written to. Throws Failure (WriteFailed). Call it from one thread at a time.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

/// Throws the Failure that write_file is bound to throw, so that no long job is run in vain.
void check_writable(const std::string& path);

/// Throws Failure (WriteFailed) with errno's reason.
[[noreturn]] void throw_write_failure(std::string_view path);

}  // namespace mlc
