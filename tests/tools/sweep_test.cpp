#include <doctest/doctest.h>

#include <algorithm>

#include "einsum/refusal.h"
#include "isa/host.h"
#include "spec/spec_file.h"
#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

std::string suite_of_one_case(std::string_view keys) {
  return concat(R"({"cases": [{"name": "gemm", "expr": "mk,kn->mn", "reps": 1, )", keys, "}]}");
}

Case case_with(std::string_view keys) { return parse_suite(suite_of_one_case(keys), "").cases.at(0); }

std::vector<int64_t> sizes_in_range(std::string_view range) {
  const Case item = case_with(concat(R"("dims": {"m": )", range, "}"));
  std::vector<int64_t> sizes;
  for (int64_t point = 0; point < item.point_count(); ++point)
    sizes.push_back(item.swept_sizes(point).at("m"));
  return sizes;
}

struct WithSweep : Shell {
  Outcome bench(std::string_view keys, std::string_view options) const {
    write("suite.json", suite_of_one_case(keys));
    return run(concat("mlc bench suite.json ", options));
  }
};

TEST_CASE("labels in one key take each size together") {
  for (const char* key : {"m=n", "m,n", "n = m"}) {
    const Case item = case_with(concat(R"("dims": {"k": [3, 4, 5], ")", key, R"(": [8, 16]})"));
    CHECK(item.point_count() == 6);
    CHECK(item.spec_at(1).sizes == Sizes(NamedDims{{"k", 3}, {"m", 16}, {"n", 16}}));
  }
  CHECK(parse_spec(R"({"dims": {"i=j": 4}})", "").sizes == Sizes(NamedDims{{"i", 4}, {"j", 4}}));
  CHECK(parse_spec(R"({"dims": {"0": "1", "1": 5}})", "").sizes == Sizes(NamedDims{{"0", 1}, {"1", 5}}));
}

TEST_CASE("a range with a factor takes geometric steps") {
  using Numbers = std::vector<int64_t>;
  CHECK(sizes_in_range(R"({"from": 3, "to": 47, "factor": 2})") == Numbers{3, 6, 12, 24});
  CHECK(sizes_in_range(R"({"from": 1, "to": 1000, "factor": 10})") == Numbers{1, 10, 100, 1000});
  CHECK(sizes_in_range(R"({"from": 1, "to": 16, "factor": 1.4142})") == Numbers{1, 2, 3, 4, 6, 8, 11, 16});
  CHECK(sizes_in_range(R"({"from": 5, "to": 1e18, "factor": 1e300})") == Numbers{5});
}

TEST_CASE("settings are swept inside the sizes") {
  const Case item = case_with(R"json("threads": {"from": 1, "to": 4, "factor": 2}, "dtype": ["f32", "f64"],
      "schedules": [null, ["lanes(n)", "lanes(m)"]], "dims": {"m=n=k": [2, 3]})json");
  REQUIRE(item.point_count() == 24);
  CHECK(format_swept(item.swept_sizes(1), item.swept_settings(1)) ==
        "k=2 m=2 n=2 dtype=float32 schedule=planner threads=2");
  const Spec last = item.spec_at(23);
  CHECK(last.threads == 4);
  CHECK(last.dtype == DType::Float64);
  CHECK(last.schedule == "lanes(n)\nlanes(m)\n");

  const Case lines = case_with(R"json("schedule": ["lanes(n)", "lanes(m)"])json");
  CHECK(lines.sweeps.empty());
  CHECK(lines.spec.schedule == last.schedule);
}

TEST_CASE("a faulty sweep is refused with the cause") {
  for (const auto& [keys, cause] : std::vector<std::pair<const char*, const char*>>{
           {R"("dims": {"m=n": [1, 2], "n": 3})", "label 'n' has two sizes"},
           {R"("dims": {"m=": 1})", "a label is missing"},
           {R"("dims": {"m": [1, 2], "n": "m"})", "share a key, as in 'm=n'"},
           {R"("dims": {"m": {"from": 0, "to": 8, "factor": 2}})", "cannot start from 0"},
           {R"("dims": {"m": {"from": 1, "to": 8, "factor": 1}})", "at least 1.01"},
           {R"("dims": {"m": {"from": 9, "to": 8, "factor": 2}})", "at least one size"},
           {R"("dims": {"m": {"from": 1, "to": 8, "factor": 2, "step": 2}})", "not both"},
           {R"("dims": {"m": {"from": 1, "to": 1e6}}, "threads": [1, 2])", "2000000 points"},
           {R"("threads": [1, 0])", "'threads': '0' is too small"},
           {R"("threads": {"from": 1, "to": 1e5})", "too large"},
           {R"("threads": [])", "at least one value"},
           {R"("dtype": ["f32", "int8"])", "'int8' is not one of"},
           {R"("target": {"from": 1})", "a list of names"},
           {R"("schedule": [["a"], ["b"]])", "go under 'schedules'"},
           {R"("schedules": "a")", "a list of schedules"},
           {R"("schedules": {"": "a"})", "name is empty"},
           {R"("schedules": ["a"], "schedule": "b")", "not both"}}) {
    CHECK_MENTIONS(case_with(keys).fault.value_or(Fault()).message, cause);
  }
  CHECK_MENTIONS(refusal_of([] { parse_spec(R"({"threads": [1, 2]})", ""); }).message,
                 "'mlc bench' runs sweeps");
}

TEST_CASE_FIXTURE(WithSweep, "every output tells the swept settings apart, as text") {
  const char* keys = R"json("dims": {"m=n=k": [8, 16]}, "dtype": ["f32", "f64"], "threads": [1],
                            "schedules": {"=<b>": "block(k=4)", "free": ""})json";
  const Outcome outcome = bench(keys, "--check --json --csv rows.csv --plot plot.svg");
  REQUIRE(outcome.status == 0);
  const nlohmann::json rows = outcome.json().at("cases");
  REQUIRE(rows.size() == 8);
  CHECK(rows[2].at("swept") == NamedDims{{"k", 8}, {"m", 8}, {"n", 8}});
  CHECK(rows[2].at("swept_settings") ==
        nlohmann::json{{"dtype", "float64"}, {"schedule", "=<b>"}, {"threads", 1}});
  CHECK(rows[2].at("dtype") == "float64");
  for (const char* part :
       {"name,dim_k,dim_m,dim_n,expr,", ",error,modelled_seconds,swept_schedule\n", ",\"'=<b>\"\n"})
    CHECK_MENTIONS(read("rows.csv"), part);
  for (const char* part : {">m=n=k<", ">dtype=float64 schedule==&lt;b&gt; threads=1<"})
    CHECK_MENTIONS(read("plot.svg"), part);
  const std::string table = bench(keys, "").out;
  CHECK_MENTIONS(table, "dtype    schedule  threads");
  CHECK_MENTIONS(table, "float64  free      1");
}

TEST_CASE_FIXTURE(WithSweep, "a point that fails is named by its swept settings") {
  const Outcome outcome =
      bench(R"("dims": [4, 4, 4], "threads": [1], "schedules": ["nonsense", ""])", "--csv rows.csv");
  CHECK(outcome.status == 2);
  CHECK_MENTIONS(outcome.err, "gemm schedule=nonsense threads=1: ");
  CHECK_MENTIONS(outcome.out, "2 points, 1 failed");
  CHECK_MENTIONS(read("rows.csv"), "\"gemm\",,,,,1,");
}

TEST_CASE_FIXTURE(WithSweep, "an option replaces the sweep of its setting") {
  const nlohmann::json rows =
      bench(R"("dims": [4, 4, 4], "threads": [2, 3])", "--threads 1 --json").json().at("cases");
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].at("threads") == 1);
  CHECK_FALSE(rows[0].contains("swept_settings"));
}

TEST_CASE_FIXTURE(WithSweep, "a point meets only the baseline with its swept settings") {
  const auto point = [](int threads, const nlohmann::json& swept, double seconds) {
    return nlohmann::json{
        {"name", "gemm"},     {"dtype", "float32"},      {"shapes", Shapes{{4, 4}, {4, 4}}},
        {"threads", threads}, {"swept_settings", swept}, {"seconds", {{"median", seconds}}}};
  };
  const auto baselines_met = [&](const std::vector<nlohmann::json>& earlier, std::string_view keys) {
    write("old.json", nlohmann::json{{"version", 1}, {"cases", earlier}}.dump());
    const nlohmann::json results =
        bench(concat(R"("dims": [4, 4, 4], )", keys), "--baseline old.json --json").json();
    std::vector<int> seconds;
    for (const nlohmann::json& row : results.at("cases"))
      seconds.push_back(row.contains("baseline") ? row["baseline"].at("seconds").get<int>() : 0);
    return seconds;
  };
  const std::vector by_threads = {point(7, {{"threads", 7}}, 700), point(1, {{"threads", 1}}, 100)};
  CHECK(baselines_met(by_threads, R"("threads": [1])") == std::vector{100});
  CHECK(baselines_met(by_threads, R"("threads": 1)") == std::vector{100});
  CHECK(baselines_met({point(1, nlohmann::json::object(), 100)}, R"("threads": [1])") == std::vector{100});
  CHECK(baselines_met({point(7, nlohmann::json::object(), 700)}, R"("threads": [1])") == std::vector{0});
  const std::vector by_schedule = {point(1, {{"schedule", "c"}}, 300), point(1, {{"schedule", "b"}}, 200)};
  CHECK(baselines_met(by_schedule, R"("schedules": {"a": "", "b": "", "c": ""})") ==
        std::vector{0, 200, 300});
}

TEST_CASE_FIXTURE(WithSweep, "a target that cannot run gives the modelled time, and says so") {
  const std::string options =
      concat("--csv rows.csv --plot plot.svg --target ", host_can_run(Target::Neon) ? "avx2" : "neon");
  // Bars, lines and heat maps.
  for (const char* dims : {"[8, 8, 8]", R"({"m=n=k": [8, 16]})", R"({"m=n": [8, 16], "k": [8, 16]})"}) {
    const Outcome outcome = bench(concat(R"("dims": )", dims), options);
    REQUIRE(outcome.status == 0);
    CHECK_MENTIONS(outcome.out, " modelled ");
    CHECK_MENTIONS(outcome.out, "not run (~ is modelled, not measured)");
    CHECK_MENTIONS(read("plot.svg"), "modelled, not measured");
    CHECK(read("plot.svg").find("roof") == std::string::npos);
    // The columns of measurements stay empty.
    CHECK_MENTIONS(read("rows.csv"), ",1024,,,,,,,");
    CHECK_FALSE(read("rows.csv").ends_with(",,\n"));
  }
}

}  // namespace
}  // namespace mlc::cli
