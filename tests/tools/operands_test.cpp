// Where operands come from, and in which types they are kept.

#include "io/fixtures.h"
#include "job/tensors.h"
#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

/// x is {1, 2} in float32. w is {{1, 2}, {3, -3}} in bfloat16, and q is the same in int8.
struct WithWeights : Shell {
  WithWeights() {
    write("x.npy", npy("<f4", "(2,)", bytes_of<float>({1, 2})));
    write("m.safetensors",
          safetensors({{"fc.w", "BF16", "[2,2]", bytes_of<uint16_t>({0x3F80, 0x4000, 0x4040, 0xC040})},
                       {"fc.b.bin", "F16", "[2]", bytes_of<uint16_t>({0x3C00, 0x4000})},
                       {"q", "I8", "[2,2]", bytes_of<int8_t>({1, 2, 3, -3})}}));
  }

  nlohmann::json shapes_of(const std::string& arguments) const {
    const Outcome outcome = run("mlc einsum --reps 1 --json --check " + arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.json().at("shapes");
  }
};

TEST_CASE_FIXTURE(WithWeights, "narrow weights are computed with as they lie") {
  const Job job = make_job({.expr = "oi,i", .inputs = {path("m.safetensors:fc.w"), path("x.npy")}});
  CHECK(job.dtype == DType::Float32);
  CHECK(job.operands[0].dtype == DType::BFloat16);
  CHECK(job.input_bytes(0) == 8);
  CHECK(tensor_bytes(job) == Buffer::footprint(8));

  const std::string layer = "mlc einsum oi,i -i m.safetensors:fc.w -i x.npy --check -o y.npy ";
  CHECK(run(layer + "--init m.safetensors:fc.b.bin --beta 1").err == "");
  CHECK(read("y.npy") == npy("<f4", "(2,)", bytes_of<float>({6, -1})));
  CHECK(run(layer + "--dtype bf16").err == "");
  CHECK(read("y.npy") == npy("<V2", "(2,)", bytes_of<uint16_t>({0x40A0, 0xC040})));
  CHECK(run("mlc einsum i,i -i y.npy -i x.npy --dtype bf16 --json").json().at("value") == -1);
  CHECK(run("mlc einsum oi,i -i m.safetensors:q -i x.npy --dtype f16 --check -o y.npy").err == "");
  CHECK(read("y.npy") == npy("<f2", "(2,)", bytes_of<uint16_t>({0x4500, 0xC200})));
}

TEST_CASE_FIXTURE(Shell, "integer jobs are exact and wrap, and other jobs of large integers point to them") {
  const int64_t large = (int64_t{1} << 53) + 1;
  write("a.npy", npy("<i8", "(2,)", bytes_of<int64_t>({large, 2})));
  write("b.npy", npy("<i2", "(2,)", bytes_of<int16_t>({3, -1})));
  const std::string dot = "mlc einsum i,i -i a.npy -i b.npy -o c.npy --json ";
  const Outcome exact = run(dot + "--dtype i64 --check");
  CHECK(exact.err == "");
  CHECK(exact.json().at("value").dump() == concat(3 * large - 2));
  CHECK(read("c.npy") == npy("<i8", "()", bytes_of<int64_t>({3 * large - 2})));
  CHECK_MENTIONS(run(dot + "--dtype i32").err, "'a.npy' has values that wrap around in int32");
  CHECK(read("c.npy") == npy("<i4", "()", bytes_of<int32_t>({1})));
  CHECK_MENTIONS(run(dot).err, "'a.npy' has values that are inexact in float64; --dtype int64");
}

TEST_CASE_FIXTURE(Shell, "every type of result runs on random data of any type that fits, and in a sweep") {
  for (const char* job : {"f16", "bf16 -i random:f32 -i random:u8", "i32 -i random:i8 -i random", "i64",
                          "c64 -i random:bf16 -i random"}) {
    const Outcome outcome = run(concat("mlc einsum ik,kj --dims 9,21,37 --reps 1 --check --dtype ", job));
    CHECK_MESSAGE(outcome.status == 0, job, outcome.err);
  }
  write("suite.json", R"({"cases": [{"expr": "ik,kj", "dims": [8, 8, 8], "dtype": ["bf16", "i32"]}]})");
  const nlohmann::json rows =
      run("mlc bench suite.json --reps 1 --threads 1 --check --json").json().at("cases");
  CHECK(rows.at(0).at("dtype") == "bfloat16");
  CHECK(rows.at(1).at("roof_share") > 0);
}

TEST_CASE_FIXTURE(WithWeights, "a star is all arrays of an archive, in its order") {
  write("all.npz", zip({{"z.npy", npy("<f4", "(1, 2)", bytes_of<float>({3, 4}))}, {"a.npy", read("x.npy")}}));
  CHECK(shapes_of("ij,j,j -i 'all.npz:*' -i x.npy").dump() == "[[1,2],[2],[2]]");
  CHECK_MENTIONS(run("mlc einsum ij -i 'all.npz:*'").err, "1 operand, but 2 arrays were given");
}

TEST_CASE_FIXTURE(WithWeights, "a random operand takes its shape from the files and the sizes given") {
  write("batch.npy", npy("<f4", "(3, 1, 2)", bytes_of<float>({1, 2, 3, 4, 5, 6})));
  CHECK(shapes_of("i,ii -i x.npy -i random").dump() == "[[2],[2,2]]");
  CHECK(shapes_of("i,ij -i x.npy -i random --dims j=5").dump() == "[[2],[2,5]]");
  CHECK(shapes_of("i,ij -i x.npy -i random --dims 2,5").dump() == "[[2],[2,5]]");
  CHECK(shapes_of("i,ij -i x.npy -i random --shapes 2,1x5").dump() == "[[2],[1,5]]");
  CHECK(shapes_of("abi,b -i batch.npy -i random --dims b=4").dump() == "[[3,1,2],[4]]");
  CHECK(shapes_of("...i,j... -i batch.npy -i random --dims j=4").dump() == "[[3,1,2],[4,3,1]]");

  REQUIRE(run("for name in 1a 1b 2a; do mlc einsum i,ij -i x.npy -i random --dims j=9 --seed ${name%?} "
              "-o $name.npy; done")
              .status == 0);
  CHECK(read("1a.npy") == read("1b.npy"));
  CHECK(read("1a.npy") != read("2a.npy"));
}

TEST_CASE_FIXTURE(WithWeights, "in a spec, random is no file, and a saved spec tells the two apart") {
  write("jobs/random", read("x.npy"));
  REQUIRE(run("mlc einsum i,ij -i jobs/random -i random:f64 --dims j=3 --save-spec jobs/s.json -o 1.npy")
              .status == 0);
  CHECK(nlohmann::json::parse(read("jobs/s.json")).at("inputs").dump() == R"(["./random","random:f64"])");
  CHECK(run("mlc einsum --spec jobs/s.json -o 2.npy").status == 0);
  CHECK(read("1.npy") == read("2.npy"));
}

TEST_CASE_FIXTURE(WithWeights, "operands that cannot serve exit 2 with the cause") {
  write("half.npy", npy("<f4", "(1,)", bytes_of<float>({0.5})));
  write("brain.npy", npy("<V2", "(1,)", "ab"));
  write("model.pt", zip({{"model/data.pkl", "x"}, {"model/data/0", "y"}}));
  write("pytorch_model.bin", read("model.pt"));
  write("old.pth", "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19.");
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"i -i half.npy --dtype i32", "0.5, which is not a whole number"},
      {"i -i brain.npy", "--dtype bf16"},
      {"i --dims 2 --dtype int8", "'int8' is not one of"},
      {"i -i model.pt:weight", "safetensors.torch.save_file"},
      {"i -i old.pth", "PyTorch"},
      {"i -i pytorch_model.bin", "PyTorch"},
      {"i -i pytorch_model.bin --dims 4", "PyTorch"},
      {"i -i m.safetensors:fc.ww", "did you mean 'fc.w'?"},
      {"i -i 'x.npy:*'", "takes no key"},
      {"i,ij -i x.npy -i random", "add --dims j=SIZE"},
      {"i,ij -i x.npy -i random --dims i=3,j=2", "'x.npy' has shape 2"},
      {"i,ij -i x.npy -i random --dims j=2,k=2", "'k', which is not among"},
      {"ij,ij -i x.npy -i random", "does not fit operand 0"},
      {"i,... -i x.npy -i random", "give --shapes"},
      {"i --dims 2 -i random:f8", "'f8' is not one of"},
      {"i --dims 2 -i random:f64 --dtype f32", "operand 0 is float64"}};
  for (const auto& [arguments, cause] : faults) {
    const Outcome outcome = run("mlc einsum --reps 1 " + arguments);
    CHECK_MENTIONS(outcome.err, cause);
    CHECK(outcome.status == 2);
  }
}

}  // namespace
}  // namespace mlc::cli
