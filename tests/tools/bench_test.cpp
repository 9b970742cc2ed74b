#include <doctest/doctest.h>

#include <algorithm>

#include "bench/baseline.h"
#include "bench/csv.h"
#include "bench/roofs.h"
#include "isa/host.h"
#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

struct WithSuite : Shell {
  WithSuite() {
    write("suite.json", R"({"about": "Tiny", "cases": [
        {"name": "single", "expr": "ik,kj", "dims": [4, 5, 6], "reps": 1},
        {"name": "line", "expr": "ik,kj", "dims": {"i": [2, 3, 4], "j": 5, "k": 6}, "reps": 1},
        {"name": "map", "expr": "ik,kj", "dims": {"i": [2, 3], "j": {"from": 4, "to": 5}, "k": 6}, "reps": 1}]})");
  }

  /// Writes old.json: a real run, with every time set to `seconds`.
  void write_baseline(double seconds) const {
    nlohmann::json results = run("mlc bench suite.json --json").json();
    for (nlohmann::json& row : results.at("cases")) row.at("seconds").at("median") = seconds;
    write("old.json", results.dump());
  }
};

TEST_CASE_FIXTURE(WithSuite, "each point of a suite gets a row in the JSON, the CSV and the plot") {
  const Outcome outcome = run("mlc bench suite.json --check --json --csv rows.csv --plot plot.svg");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.err == "");
  const nlohmann::json results = outcome.json();
  CHECK(results.at("version") == 1);
  CHECK(results.at("complete") == true);
  REQUIRE(results.at("cases").size() == 8);
  const nlohmann::json& last = results.at("cases").back();
  CHECK(last.at("swept") == NamedDims{{"i", 3}, {"j", 5}});
  CHECK(last.at("check").at("passed") == true);
  CHECK(last.at("roof_share") > 0);

  CHECK(std::ranges::count(read("rows.csv"), '\n') == 9);
  CHECK_MENTIONS(read("rows.csv"), "name,dim_i,dim_j,expr,shapes,");
  CHECK_MENTIONS(read("rows.csv"), R"("map",3,5,"ik,kj","3x6,6x5",float32,)");
  for (const char* part : {">Tiny<", ">single<", "<circle", "<path", ">roof<"})
    CHECK_MENTIONS(read("plot.svg"), part);
}

TEST_CASE_FIXTURE(WithSuite, "--filter chooses cases by a part of the name, or by a glob") {
  CHECK_MENTIONS(run("mlc bench suite.json --filter ngl --filter 'm?p'").out, "5 points");
  const Outcome none = run("mlc bench suite.json --filter nothing");
  CHECK(none.status == 2);
  CHECK_MENTIONS(none.err, "no case matches 'nothing'");
}

TEST_CASE_FIXTURE(WithSuite, "the baseline gate passes what got faster, and fails what got slower") {
  write_baseline(1e6);
  CHECK(run("mlc bench suite.json --baseline old.json").status == 0);
  write_baseline(1e-12);
  const Outcome slower = run("mlc bench suite.json --baseline old.json --max-slowdown 1.25");
  CHECK(slower.status == 1);
  CHECK_MENTIONS(slower.out, "TOO SLOW");
  CHECK_MENTIONS(slower.err, "line i=3: it takes");
  CHECK(run("mlc bench suite.json --baseline old.json --max-slowdown 1e18").status == 0);
}

TEST_CASE_FIXTURE(Scratch, "a point fails its baseline only if it is too slow three times") {
  const std::string path = write("old.json", R"({"version": 1, "cases": [
      {"name": "p", "dtype": "float32", "shapes": [], "seconds": {"median": 1}}]})");
  const auto verdict_on = [&](const std::vector<double>& times) {
    Report report{.name = "p", .timing = Timing{.median = times[0]}};
    size_t taken = 1;
    const auto verdict =
        Baseline(path, 1.25).compare(report, {}, [&] { return Timing{.median = times.at(taken++)}; });
    CHECK(verdict->measurements == times.size());
    CHECK(verdict->slowdown == std::ranges::min(times));
    CHECK(report.timing->median == std::ranges::min(times));
    return verdict->passed;
  };
  CHECK(verdict_on({1.2}));
  CHECK(verdict_on({5, 1.1}));
  CHECK(verdict_on({5, 6, 1.1}));
  CHECK_FALSE(verdict_on({5, 2, 3}));
}

TEST_CASE_FIXTURE(WithSuite, "a baseline from another CPU, target or thread count is pointed out") {
  write_baseline(1e6);
  CHECK(run("mlc bench suite.json --baseline old.json").err == "");
  nlohmann::json results = nlohmann::json::parse(read("old.json"));
  results["cpu"] = "Abacus";
  for (nlohmann::json& row : results.at("cases")) row.update({{"target", "beads"}, {"threads", 999}});
  write("old.json", results.dump());
  const Outcome outcome = run("mlc bench suite.json --baseline old.json --threads 1");
  CHECK(outcome.status == 0);
  CHECK(std::ranges::count(outcome.err, '\n') == 3);
  for (const char* part : {"CPU 'Abacus'", "target 'beads'", "thread count '999', and this run with '1'"})
    CHECK_MENTIONS(outcome.err, part);
}

TEST_CASE("a copy is held against the cache that it fits") {
  const Caches caches{.l1 = 32 << 10, .l2 = 1 << 20, .l3 = 8 << 20};
  CHECK(cache_probe_bytes(8, 1, caches) == 8 << 10);
  CHECK(cache_probe_bytes(20'000, 1, caches) == 16 << 10);
  CHECK(cache_probe_bytes(3 << 20, 1, caches) == 2 << 20);
  CHECK(cache_probe_bytes(10 << 20, 4, caches) == 8 << 20);
  CHECK_FALSE(cache_probe_bytes(10 << 20, 1, caches).has_value());

  const Report copy{.target = native_target(), .bytes = 20'000, .timing = Timing{.median = 1}};
  CHECK(Roofs().roof_over(copy).value_or(Roof()).share > 0);
}

TEST_CASE_FIXTURE(WithSuite, "a baseline that could never fail the gate is refused") {
  for (const char* baseline :
       {R"({"version": 1, "cases": []})", R"({"version": 2, "cases": []})", "[1]", ""}) {
    write("old.json", baseline);
    const Outcome outcome = run("mlc bench suite.json --filter single --baseline old.json");
    CHECK(outcome.status == 2);
    CHECK_MENTIONS(outcome.err, "'old.json'");
  }
}

TEST_CASE_FIXTURE(WithSuite, "no output overwrites the suite") {
  const std::string suite = read("suite.json");
  CHECK(run("mlc bench suite.json --csv ./suite.json").status == 2);
  CHECK(read("suite.json") == suite);
}

TEST_CASE_FIXTURE(Shell, "a case's file on stdout is not mixed with the results") {
  for (const char* key : {R"("save_spec": "-")", R"("emit": "c")"}) {
    write("suite.json",
          concat(R"({"cases": [{"name": "dot", "expr": "i,i", "dims": [3], "reps": 1, )", key, "}]}"));
    const Outcome outcome = run("mlc bench suite.json");
    CHECK_MENTIONS(outcome.out, "i,i");
    CHECK(outcome.out.find("GFLOPS") == std::string::npos);
    CHECK_MENTIONS(outcome.err, "GFLOPS");
  }
}

TEST_CASE_FIXTURE(Shell, "a case that fails is reported, and the rest go on") {
  write("suite.json",
        R"({"cases": [{"name": "typo", "exp": "i"}, {"name": "clash", "expr": "i,i", "shapes": [[2], [3]]},
                                    {"name": "good", "expr": "i,i", "dims": [3], "reps": 1}]})");
  const Outcome outcome = run("mlc bench suite.json --json");
  CHECK(outcome.status == 2);
  CHECK_MENTIONS(outcome.err, "typo: unknown key 'exp'");
  const nlohmann::json rows = outcome.json().at("cases");
  CHECK(rows.at(1).contains("error"));
  CHECK(rows.at(2).at("ran") == true);
}

TEST_CASE_FIXTURE(Shell, "an interrupted sweep keeps its rows") {
  write("suite.json", R"({"cases": [{"expr": "i,i", "dims": {"i": {"from": 1, "to": 100000}}}]})");
  const Outcome outcome = run(
      concat(Shell::kMlcCommand, " bench suite.json --json --csv rows.csv & ",
             "until grep -qs float32 rows.csv || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!"));
  CHECK(outcome.status == 130);
  const nlohmann::json results = outcome.json();
  CHECK(results.at("complete") == false);
  CHECK_FALSE(results.at("cases").empty());
  CHECK(results.at("cases").size() + 1 == std::ranges::count(read("rows.csv"), '\n'));
}

TEST_CASE_FIXTURE(Shell, "a name that looks like a formula or markup stays text") {
  write("suite.json", R"({"cases": [{"name": "=cmd(),\"x\"<b>", "expr": "i,i", "dims": [3], "reps": 1}]})");
  REQUIRE(run("mlc bench suite.json --csv rows.csv --plot plot.svg").status == 0);
  CHECK_MENTIONS(read("rows.csv"), "\n\"'=cmd(),\"\"x\"\"<b>\",");
  CHECK_MENTIONS(read("plot.svg"), ">=cmd(),\"x\"&lt;b&gt;</text>");
  for (const char* formula : {"+1", "->", "@a", "\t=1"})
    CHECK(csv_text_field(formula) == concat("\"'", formula, '"'));
  CHECK(csv_text_field("a=1") == "\"a=1\"");
}

TEST_CASE_FIXTURE(Shell, "mlc info describes and measures this CPU") {
  const nlohmann::json machine = run("mlc info --json --threads 1").json();
  const std::string native(name_of(native_target()));
  CHECK(machine.at("native") == native);
  CHECK(machine.at("cache_bytes").at("l2") == host_profile().caches.l2);
  CHECK(machine.at("peak_gflops").at(native).at("float32") > 0);
  CHECK(machine.at("bandwidth_gbs") > 0);
  CHECK(machine.at("loops") == kHasLoops);
}

TEST_CASE_FIXTURE(Shell, "a build without isl says so" * doctest::skip(kHasLoops)) {
  const Outcome outcome = run("mlc stur p.stur --set N=3");
  CHECK(outcome.status == 2);
  CHECK_MENTIONS(outcome.err, "built without isl");
  CHECK_MENTIONS(run("mlc info --threads 1").out, "without isl");
}

}  // namespace
}  // namespace mlc::cli
