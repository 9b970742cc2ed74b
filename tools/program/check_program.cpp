#include "program/check_program.h"

#include "job/memory.h"
#include "stur/brute_force.h"

namespace mlc::cli {

CheckResult check_program(const Request& request, const Executable& executable, const Storage& storage,
                          const Execute& execute) {
  const auto check = [&](const Storage& tensors, bool is_positive_stand_in) {
    stur::Run run{.sizes = request.options.sizes,
                  .dtype = request.dtype,
                  .arrays = tensors.arrays(),
                  .is_positive_stand_in = is_positive_stand_in,
                  .threads = request.options.machine.threads};
    if (request.options.only_computation) run.is_left_out = executable.loops.is_redundant;
    return stur::check_by_brute_force(request.program, run, request.spec.seed);
  };
  const stur::Verdict verdict = check(storage, false);
  return settle(verdict, [&](StandIn kind) -> std::optional<CheckResult> {
    if (verdict.is_out_of_reach) return std::nullopt;
    Storage stand_in(request, Storage::Inputs::AllRandom);
    room_beyond(executable.bytes_with(stand_in), 1, "the stand-in tensors");
    std::vector<std::string> ignored_warnings;
    stand_in.load(ignored_warnings);
    draw_stand_in(request, kind, stand_in, execute);
    execute(stand_in);
    return check(stand_in, kind == StandIn::Positive);
  });
}

}  // namespace mlc::cli
