// Alpha and beta, conjugates, constants, a bias, and the value of a scalar.

#include <cmath>

#include "io/fixtures.h"
#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

/// v is {1, 2}, and z is {1+2j, 3-j}.
struct WithVectors : Shell {
  WithVectors() {
    write("v.npy", npy("<f4", "(2,)", bytes_of<float>({1, 2})));
    write("z.npy", npy("<c8", "(2,)", bytes_of<float>({1, 2, 3, -1})));
  }

  std::string value_of(const std::string& arguments) const {
    const Outcome outcome = run("mlc einsum --reps 3 --json " + arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.json().at("value").dump();
  }
};

TEST_CASE_FIXTURE(WithVectors, "alpha and beta scale one evaluation, however often it is timed") {
  write("init.npy", npy("<f4", "(2,)", bytes_of<float>({10, -20})));
  const auto result = [&](const std::string& options) {
    CHECK(run("mlc einsum 'i,i->i' -i v.npy -i v.npy --init init.npy --reps 5 --check -o c.bin " + options)
              .status == 0);
    return read("c.bin");
  };
  CHECK(result("--alpha -2") == bytes_of<float>({-2, -8}));
  CHECK(result("--alpha 2 --beta 0.5") == bytes_of<float>({7, -2}));
  CHECK(result("--alpha 2 --first-touch none") == bytes_of<float>({12, -12}));
  CHECK(result("--beta -1 --first-touch relu") == bytes_of<float>({1, 24}));
  CHECK(result("--beta 0 --first-touch none") == bytes_of<float>({1, 4}));
}

TEST_CASE_FIXTURE(WithVectors, "a factor must fit the type of the sums") {
  const std::string dot = "mlc einsum i,i --dims 2 --reps 1 ";
  CHECK_MENTIONS(run(dot + "--alpha 1e40").err, "--alpha: 1e+40 is beyond the range of float32");
  CHECK_MENTIONS(run(dot + "--dtype i32 --beta 2147483648").err, "beta must be a whole number");
  CHECK(run(dot + "--dtype f64 --alpha 1e40 --check").status == 0);
  CHECK(run(dot + "--dtype i32 --alpha -2147483648").status == 0);
}

TEST_CASE_FIXTURE(WithVectors, "an option without effect gets a warning") {
  const std::string copy = "mlc einsum i -i v.npy --reps 1 ";
  CHECK(run(copy + "--init v.npy --beta 2").err == "");
  CHECK_MENTIONS(run(copy + "--init v.npy --beta 0 --first-touch none").err,
                 "--init has no effect, since --beta is 0");
  CHECK_MENTIONS(run(copy + "--beta 2 --first-touch zero").err, "--beta has no effect");
  CHECK_MENTIONS(run(copy + "--constant 0 --emit c").err, "--constant has no effect");
}

TEST_CASE_FIXTURE(WithVectors, "a bias is broadcast to the output") {
  write("column.npy", npy("<f8", "(2, 1)", bytes_of<double>({10, 20})));
  const std::string outer =
      "mlc einsum i,j -i v.npy -i v.npy --first-touch none --reps 2 --check -o c.bin --init ";
  CHECK(run(outer + "v.npy").status == 0);
  CHECK(read("c.bin") == bytes_of<float>({2, 4, 3, 6}));
  CHECK(run(outer + "column.npy").status == 0);
  CHECK(read("c.bin") == bytes_of<float>({11, 12, 22, 24}));
  CHECK_MENTIONS(run(outer + "v.npy --strict").err, "strict mode does not broadcast");
}

TEST_CASE_FIXTURE(WithVectors, "a scalar result is that of one evaluation, as text and as JSON") {
  write("odd.npy", npy("<f4", "(2,)", bytes_of<float>({0.1F, -INFINITY})));
  write("tenth.npy", npy("<f4", "()", bytes_of<float>({0.1F})));
  CHECK(value_of("i,i -i v.npy -i v.npy --first-touch none") == "5.0");
  CHECK(value_of("i,i -i z.npy -i z.npy") == "[5.0,-2.0]");
  CHECK(value_of("'i->' -i odd.npy") == R"("-Infinity")");
  CHECK_MENTIONS(run("mlc einsum '' -i tenth.npy --reps 1").out, "\nvalue      0.1\n");
  CHECK_MENTIONS(run("mlc einsum i,i -i z.npy -i z.npy --reps 1").out, "\nvalue      5-2j\n");
  CHECK_FALSE(run("mlc einsum i -i v.npy --reps 1 --json").json().contains("value"));
}

TEST_CASE_FIXTURE(WithVectors, "operands are conjugated, and factors may be complex") {
  CHECK(value_of("i,i -i z.npy -i z.npy --check --conj 0") == "[15.0,0.0]");
  CHECK(value_of("i,i -i z.npy -i z.npy --check --conj 0 --conj 1") == "[5.0,2.0]");
  CHECK(value_of("i,i -i z.npy -i z.npy --check --conj 1 --alpha -1+2j") == "[-15.0,30.0]");
  CHECK(value_of("i,i -i v.npy -i v.npy --check --conj 0,1") == "5.0");
  CHECK_MENTIONS(run("mlc einsum i,i --dims 2 --conj 2").err, "--conj: there is no operand 2");
  CHECK_MENTIONS(run("mlc einsum i,i --dims 2 --alpha 2j").err, "imaginary");
}

TEST_CASE_FIXTURE(WithVectors, "constants are prepared and timed apart, and stand-ins still get a run") {
  const std::string chain = "mlc einsum ab,bc,cd --dims 3,40,50,60 --reps 2 --check ";
  const nlohmann::json report = run(chain + "--constant 1,2 --json").json();
  CHECK(report.at("check").at("passed") == true);
  CHECK(report.at("constant_seconds") >= 0);
  CHECK(report.at("constant_bytes") >= 0);
  CHECK_FALSE(run(chain + "--json").json().contains("constant_seconds"));
  CHECK_MENTIONS(run(chain + "--constant 1").out, "prepared once in");
  CHECK_MENTIONS(run(chain + "--constant 3").err, "--constant: there is no operand 3");

  write("zeros.npy", npy("<f4", "(2, 2)", bytes_of<float>({0, 0, 0, 0})));
  const Outcome zeros =
      run("mlc einsum i,ij,jk -i v.npy -i zeros.npy -i zeros.npy --constant 1,2 --reps 1 --check");
  CHECK(zeros.status == 0);
  CHECK_MENTIONS(zeros.err, "stand-in");
}

TEST_CASE_FIXTURE(WithVectors, "a saved spec keeps the factors, the conjugates and the constants") {
  REQUIRE(run("mlc einsum 'i,i->i' -i z.npy -i z.npy --init z.npy --alpha 0.1-3j --beta 0.25 --conj 1 "
              "--constant 0 --save-spec s.json -o 1.npy")
              .status == 0);
  const nlohmann::json saved = nlohmann::json::parse(read("s.json"));
  CHECK(saved.at("alpha") == "(0.1-3j)");
  CHECK(saved.at("beta") == 0.25);
  CHECK(saved.at("conj").dump() == "[1]");
  CHECK(saved.at("constant").dump() == "[0]");
  CHECK(run("mlc einsum --spec s.json -o 2.npy").status == 0);
  CHECK(read("1.npy") == read("2.npy"));
}

}  // namespace
}  // namespace mlc::cli
