#include <cmath>

#include "calibration/fit.h"
#include "calibration/operations.h"
#include "isa/host.h"
#include "op/model/cost.h"
#include "op/plan/planner.h"
#include "support/mentions.h"
#include "targets.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

TEST_CASE("a machine implies its target and its caches, from the option, a spec or the environment") {
  const Shell shell;
  shell.write("specs/tiny.json", R"({"version": 1, "name": "tiny", "like": "icelake", "target": "neon",
                                     "caches": {"l1": 4096, "l2": 16384}})");
  shell.write("specs/job.json", R"({"machine": "tiny.json"})");
  const auto report = [&](std::string_view options, std::string_view environment = "") {
    return shell
        .run(concat(environment, " mlc einsum ik,kj --dims 90,90,90 --threads 1 --reps 1 --json ", options))
        .json();
  };
  CHECK(report("")["machine"] == host_profile().name);
  CHECK(report("--machine zen3")["target"] == "avx2");
  CHECK(report("--machine zen3 --target neon")["target"] == "neon");
  CHECK(report("--machine zen3 --target native")["target"] == name_of(native_target()));
  CHECK(report("--save-spec zen.json", "export MLC_MACHINE=zen3;")["machine"] == "zen3");
  CHECK(report("--spec zen.json")["machine"] == "zen3");
  CHECK(report("--machine zen5", "export MLC_MACHINE=nothing;")["machine"] == "zen5");

  const nlohmann::json tiny = report("--spec specs/job.json --save-spec saved.json");
  CHECK(tiny["machine"] == "tiny");
  CHECK(tiny["schedule"] != report("--machine icelake --target neon")["schedule"]);
  CHECK(report("--spec saved.json")["estimated_seconds"] == tiny["estimated_seconds"]);

  const Outcome unknown = shell.run("export MLC_MACHINE=zen9; mlc einsum i --dims 4");
  CHECK(unknown.status == 2);
  CHECK_MENTIONS(unknown.err, "MLC_MACHINE: 'zen9' is neither a file nor a built-in profile");
}

TEST_CASE("a tuned job is right, and its saved spec has the tuned schedule") {
  const Shell shell;
  for (const char* job : {"ik,kj --dims 60,70,80", "ab,bc,cd --dims 300,8,300,300 --memory-limit 100K",
                          "ij-\\>ji --dims 50,70", "ik,kj --dims 3,0,4", "ik,kj --dims 0,3,4", "',->'"}) {
    INFO(doctest::String(job));
    const nlohmann::json tuned =
        shell.run(concat("mlc einsum ", job, " --tune 0.1 --check --reps 1 --json --save-spec s.json"))
            .json();
    CHECK(tuned["check"]["passed"] == true);
    CHECK(tuned["tune"]["candidates"] >= 1);
    CHECK(tuned["tune"]["tuned_seconds"] <= tuned["tune"]["untuned_seconds"]);
    const nlohmann::json again = shell.run("mlc einsum --spec s.json --reps 1 --json").json();
    CHECK(again["schedule"] == tuned["schedule"]);
    CHECK(!again.contains("tune"));
  }
  CHECK_MENTIONS(shell.run("mlc einsum i --dims 4 --tune -1").err, "--tune: expected seconds from 0");
  const Target foreign = host_can_run(Target::Neon) ? Target::Avx2 : Target::Neon;
  CHECK_MENTIONS(shell.run(concat("mlc einsum i --dims 4 --tune 1 --target ", name_of(foreign))).err,
                 "--tune needs a run");
}

TEST_CASE("calibration writes a profile that plans right results") {
  const Shell shell;
  CHECK_MENTIONS(shell.run("mlc calibrate").err, "-o FILE");
  CHECK(shell.run("mlc calibrate -o missing/p.json").status == 3);
  if (kSampling > 1) {
    MESSAGE("skipped: the probes are too slow under an emulator or a sanitizer");
    return;
  }
  REQUIRE(shell.run("mlc calibrate -o mine.json --seconds 1").status == 0);
  const nlohmann::json report =
      shell.run("mlc einsum ik,kj --dims 200,300,400 --machine mine.json --check --reps 1 --json").json();
  CHECK(report["machine"] == "mine");
  CHECK(report["check"]["passed"] == true);
}

TEST_CASE("the fit finds the prices that the times came from") {
  const Profile start = find_profile("zen5");
  Profile truth = start;
  truth.prices.written_line *= 3;
  truth.prices.copied_vector /= 2;
  const Machine machine{Target::Avx2, truth};
  Random random(1);
  std::vector<Contest> contests;
  while (contests.size() < 120 / (kSampling > 1 ? 3 : 1)) {
    Contest& contest = contests.emplace_back(Contest{draw_operation(random, machine, 1e8), machine.target});
    const Schedule schedule = choose_schedule(contest.op, 1, machine);
    contest.entries = {
        {schedule, estimate(contest.op, schedule, machine).cycles / truth.prices.cycles_per_second}};
  }
  const Profile fitted = fit_prices(start, contests);
  CHECK(fitted.prices.written_line > 1.2 * start.prices.written_line);
  CHECK(std::log(fitness_of(fitted, contests).error) < std::log(fitness_of(start, contests).error) / 2);
  CHECK(fitted.prices.fma_bytes == start.prices.fma_bytes);
}

}  // namespace
}  // namespace mlc::cli
