#include <array>
#include <csignal>
#include <exception>

#include "command.h"
#include "console.h"

int main(int argc, char** argv) {
  using namespace mlc::cli;
  // A file size limit should fail the write, as a full disk does, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const std::array commands = {einsum_command(), stur_command(), bench_command(), info_command(),
                                 calibrate_command()};
    return static_cast<int>(run_command_line(commands, argc, argv));
  } catch (const std::exception& error) {
    const Fault fault = fault_of(error);
    print_error(fault.message);
    return static_cast<int>(fault.status);
  }
}
