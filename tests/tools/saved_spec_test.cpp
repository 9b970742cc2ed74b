#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

TEST_CASE("a saved spec gives the same kernels, path and schedule, and saves as itself") {
  const Shell shell;
  REQUIRE(shell.run("mkdir data specs; mlc einsum 'ij->ij' --dims 40,40 --dtype f64 -o data/a.npy").status ==
          0);
  for (const char* job :
       {"'ab,bc,cd,de->ae' --dims 9,200,3,150,40 --threads 3 --last-touch relu",
        "'[[a,b],[b,c],[c,d]->[a,d]],[[d,e],[e]->[d]]->[a]' --dims a=7,b=50,c=4,d=30,e=9 --dtype c64",
        "'[[a,b]->[b,a]]->[a]' --shapes 5x6 --no-optimize", "'ij->ji' --dims 33,65 --target neon", "',->'",
        "'ab,bc,cd->ad' --dims 300,8,300,300 --path '(1,0),(0,1)' --memory-limit 100K",
        "'ik,kj->ij' -i data/a.npy -i data/a.npy --init data/a.npy --first-touch none",
        "'ik,kj->ij' --dims 40,40,40 --schedule 'block(k=8)'", "'ik,kj->ij' --dims 0,3,4"}) {
    INFO(doctest::String(job));
    const std::string common = " --reps 1 --json --save-spec specs/";
    const nlohmann::json first = shell.run(concat("mlc einsum ", job, common, "1.json --dump one")).json();
    const nlohmann::json second =
        shell.run(concat("mlc einsum --spec specs/1.json", common, "2.json --dump two")).json();
    for (const char* key : {"path", "schedule", "dtype", "threads", "workspace_bytes"})
      CHECK(first.at(key) == second.at(key));
    CHECK(shell.run("diff -r one two && diff specs/1.json specs/2.json").out == "");
    CHECK(nlohmann::json::parse(shell.read("specs/1.json"))["path"] == first["path"]);
  }
  CHECK_MENTIONS(shell.run("mlc einsum ij -i data/a.npy --save-spec ./data/a.npy").err, "would overwrite");
}

TEST_CASE("options for a schedule add up, and replace that of the spec") {
  const Shell shell;
  shell.write("s.json",
              R"json({"expr": "ab,bc,cd->ad", "dims": [40, 40, 40, 40], "path": [[1, 2], [0, 1]], "reps": 1,
                          "json": true, "schedule": ["1: block(c=7)", "2: block(b=9)"]})json");
  const nlohmann::json report = shell.run("mlc einsum --spec s.json --explain --dump kernels").json();
  CHECK(report["path"].dump() == "[[1,2],[0,1]]");
  CHECK_MENTIONS(report["explain"]["steps"][0]["schedule"].get<std::string>(), "c=7");
  CHECK_MENTIONS(report["explain"]["steps"][1]["schedule"].get<std::string>(), "b=9");
  CHECK(report["dump"]["kernels"][0]["arguments"].size() == 4);
  CHECK_MENTIONS(shell.read("kernels/manifest.json"), "\"work\": \"step 1");

  const std::string schedule =
      shell.run("mlc einsum --spec s.json --schedule '1: block(b=11)' --schedule '2: block(a=13)'")
          .json()["schedule"];
  CHECK_MENTIONS(schedule, "b=11");
  CHECK_MENTIONS(schedule, "a=13");
  CHECK(schedule.find("c=7") == std::string::npos);

  const Outcome other_path = shell.run("mlc einsum --spec s.json --path '(0,1),(0,1)'");
  CHECK(other_path.status == 2);
  CHECK_MENTIONS(other_path.err, "--schedule '' plans anew");
  CHECK(shell.run("mlc einsum --spec s.json --path '(0,1),(0,1)' --schedule ''").status == 0);
  CHECK_MENTIONS(
      shell.run("mlc einsum ik,kj --dims 512,512,512 --memory-limit 1M --schedule 'partials(4)'").err,
      "with this schedule");
}

}  // namespace
}  // namespace mlc::cli
