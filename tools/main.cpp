#include <array>
#include <csignal>
#include <exception>

#include "command.h"
#include "console.h"

int main(int argc, char** argv) {
  // A file size limit should fail the write, as a full disk does, and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const std::array commands = {mlc::einsum_command(), mlc::bench_command(), mlc::info_command()};
    return static_cast<int>(mlc::run_command_line(commands, argc, argv));
  } catch (const std::exception& error) {
    const mlc::Fault fault = mlc::fault_of(error);
    mlc::print_error(fault.message);
    return static_cast<int>(fault.status);
  }
}
