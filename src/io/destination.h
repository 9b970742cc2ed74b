#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace mlc {

/// What the name of an output stands for, once its symbolic links are followed.
struct Destination {
  enum class Kind {
    File,           ///< A regular file, or nothing yet.
    DeviceOrPipe,   ///< Opened by its name.
    OwnDescriptor,  ///< "-", /dev/stdout, /dev/fd/3. Opening it anew would lose its offset and O_APPEND.
  };

  std::string name;  ///< As the user gave it.
  Kind kind = Kind::File;
  std::filesystem::path path;  ///< With no link in it.
  int descriptor = -1;
};

Destination find_destination(const std::string& name);

/// Whether what is written under this name would mix with what the process prints.
bool is_stdout(const std::string& name);

/// Throws the Failure that write_file is bound to throw, so that no long job is run in vain.
void check_writable(const std::string& name);

/// Throws Failure (InvalidOption) if two names lead to one place, other than /dev/null.
void check_distinct_outputs(std::span<const std::string> names);

/// Throws Failure (WriteFailed) with errno's reason.
[[noreturn]] void throw_write_failure(std::string_view name);

}  // namespace mlc
