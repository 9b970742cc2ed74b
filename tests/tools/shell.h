#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include "io/scratch.h"
#include "report/host_info.h"
#include "support/text.h"

namespace mlc::cli {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Whether these arguments of `mlc` ask for what this build lacks.
inline bool is_left_out(std::string_view arguments) {
  if (kHasLoops || !arguments.starts_with("stur")) return false;
  MESSAGE("skipped: mlc stur needs isl");
  return true;
}

/// A temporary folder in which to run commands as a user would.
class Shell : public Scratch {
 public:
  /// In the script, `mlc` is the executable under test, behind the emulator if there is one.
  Outcome run(const std::string& script) const {
    const std::string command =
        concat("mlc() { ", kMlcCommand, " \"$@\"; }; cd '", path(""), "' && (", script, ") >.out 2>.err");
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
  }

  static constexpr std::string_view kMlcCommand = MLC_COMMAND;
};

}  // namespace mlc::cli
