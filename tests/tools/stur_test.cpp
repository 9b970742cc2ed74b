#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "compiled_source.h"
#include "io/fixtures.h"
#include "isa/host.h"
#include "reference/random_fill.h"
#include "stur/brute_force.h"
#include "stur/compile.h"
#include "stur/parse/parse.h"
#include "support/mentions.h"
#include "tools/shell.h"

namespace mlc::cli {
namespace {

/// With a.npy and x.npy, y is {1, 32, 654} and total is 687.
struct WithTriangle : Shell {
  WithTriangle() {
    write("p.stur",
          "symbols: N\ny(i) := A(i, j) * x(j)\ntotal() := y(i)\nA:U(i, j) := (j <= i)\n"
          "A:D(i, j) := (i < N) * (j < N)\nx:D(i) := (i < N)\ny:D(i) := (i < N)\n");
    write("a.npy", npy("<f8", "(3, 3)", bytes_of<double>({1, 2, 4, NAN, 3, 5, NAN, NAN, 6}), true));
    write("x.npy", npy("<f4", "(3,)", bytes_of<float>({1, 10, 100})));
  }

  void check_refused(const std::string& options, const std::string& words, int status = 2) const {
    CAPTURE(options);
    const Outcome outcome = run("mlc stur p.stur " + options);
    CHECK(outcome.status == status);
    CHECK(outcome.out == "");
    CHECK_MENTIONS(outcome.err, words);
  }
};

std::vector<std::filesystem::path> stur_samples() {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(MLC_SAMPLES "/stur")) {
    if (entry.path().extension() == ".stur") paths.insert(entry.path());
  }
  return {paths.begin(), paths.end()};
}

stur::Program read_sample(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return stur::parse(text.str(), path);
}

/// The first symbol of a sample is its longest extent, and the last is its shortest.
ir::Sizes small_sizes(const stur::Program& program) {
  constexpr std::array kSizes = {21, 10, 3};
  ir::Sizes sizes;
  for (size_t index = 0; index < program.symbols.size(); ++index)
    sizes[program.symbols[index]] = kSizes.at(index);
  return sizes;
}

TEST_CASE_FIXTURE(WithTriangle, "a program takes its sizes from its files, and writes each output") {
  const Outcome outcome =
      run("mlc stur p.stur -i A=a.npy --input x=x.npy -o y=y.npy --output total=t.bin --check");
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "");
  CHECK_MENTIONS(outcome.out, "p.stur, N=3");
  CHECK(read("y.npy") == npy("<f8", "(3,)", bytes_of<double>({1, 32, 654})));
  CHECK(read("t.bin") == bytes_of<double>({687}));

  write("x.bin", bytes_of<float>({1, 1, 1}));
  CHECK(run("mlc stur - --dtype f32 -i A=a.npy -i x=x.bin -o y=x.bin <p.stur").status == 0);
  CHECK(read("x.bin") == bytes_of<float>({1, 5, 15}));
  CHECK_MENTIONS(run("mlc stur p.stur -i A=a.npy -o y=y.npy").err, "'x' has no --input");
}

TEST_CASE_FIXTURE(WithTriangle, "a symbol is inferred from an extent that is no plain symbol") {
  write("packed.stur", "symbols: N, K\nt() := x(i) * N() * K()\nx:D(i) := i < N * (N + K) / 2");
  CHECK(run("mlc stur packed.stur --set K=1 -i x=x.npy -o t=t.bin").status == 0);
  CHECK(read("t.bin") == bytes_of<double>({222}));
  CHECK_MENTIONS(run("mlc stur packed.stur -i x=x.npy").err, "add --set N=SIZE,K=SIZE");
}

TEST_CASE_FIXTURE(WithTriangle, "without a :D, the extents come from the files or from --set") {
  write("p.stur", "y(i) := A(i, j) * x(j)\nA:U(i, j) := (j <= i)\n");
  CHECK(run("mlc stur p.stur -i A=a.npy -i x=x.npy -o y=y.npy --check").status == 0);
  CHECK(read("y.npy") == npy("<f8", "(3,)", bytes_of<double>({1, 32, 654})));
  CHECK(run("mlc stur p.stur -i x=x.npy --set I=7 --reps 1 --json").json().at("outputs").at("y") == Shape{7});
  check_refused("", "gives the extent I of 'A'; add --set I=SIZE,J=SIZE");
  write("x.bin", bytes_of<double>({1, 1, 1}));
  check_refused("--set I=3 -i x=x.bin", "add --set J=SIZE");
  write("short.npy", npy("<f4", "(2,)", bytes_of<float>({1, 10})));
  check_refused("-i A=a.npy -i x=short.npy",
                "'short.npy' has shape 2, but 'x' has shape 3 with J=3 (from 'A')");
}

TEST_CASE_FIXTURE(WithTriangle, "--set gives a scalar input its value") {
  write("p.stur", "y(i) := lam() * x(i)");
  CHECK(run("mlc stur p.stur --set lam=0.5 -i x=x.npy -o y=y.bin --check").err == "");
  CHECK(read("y.bin") == bytes_of<double>({0.5, 5, 50}));
  CHECK(run("mlc stur p.stur --set I=3,lam=-2e1 --dtype f32 -i x=x.npy -o y=y.bin").status == 0);
  CHECK(read("y.bin") == bytes_of<float>({-20, -200, -2000}));
  check_refused("--set lam=half", "--set: 'half'");
  check_refused("--set lam=1e39 --dtype f32", "beyond the range of float32");
  check_refused("--set x=1", "no symbol or scalar input 'x' (it has I, lam)");
  check_refused("--set lam=1 -i lam=x.npy", "'lam' is given twice");
  write("p.stur", "y(i) := lam() * x(i)\nlam:P() := (1) in (3)");
  check_refused("--set lam=1", "no symbol 'lam'");
}

TEST_CASE_FIXTURE(WithTriangle, "the files of packed tensors hold their packed arrays") {
  write("p.stur",
        "y(i) := A(i, j) * x(j)\nG(i, j) := x(i) * x(j)\nA:P(i, j) := lower\nG:P(i, j) := symmetric upper");
  write("lower.npy", npy("<f8", "(6,)", bytes_of<double>({1, 2, 4, 3, 5, 6})));
  const Outcome outcome =
      run("mlc stur p.stur -i A=lower.npy -i x=x.npy -o y=y.bin -o G=g.npy --check --json");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.json().at("outputs").at("G") == Shape{6});
  CHECK(read("y.bin") == bytes_of<double>({1, 32, 654}));
  CHECK(read("g.npy") == npy("<f8", "(6,)", bytes_of<double>({1, 10, 100, 100, 1000, 10000})));
  check_refused("-i A=a.npy", "'a.npy' has shape 3x3, but the packed 'A' has rank 1");
  check_refused("-i A=x.npy -i x=x.npy", "but 'x' has shape 2 with I=2 (from 'A')");
  write("pair.npy", npy("<f8", "(2,)", bytes_of<double>({1, 2})));
  check_refused("-i A=pair.npy", "has shape 2, but the packed 'A' has no such shape for any I");
  write("p.stur", "t() := x(i)\nx:P(i) := (i / 2) in (4)");
  check_refused("--set I=3", "p.stur:2:11: x:P puts x(1) in the place of x(0)");
}

TEST_CASE_FIXTURE(Shell, "a packed band whose matrix would take terabytes runs, and is checked") {
  const Outcome outcome =
      run("mlc stur '" MLC_SAMPLES
          "/stur/matvec_band_storage.stur' --set N=1000000,BELOW=1,ABOVE=2 --reps 1 --check --json");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.json().at("check").at("passed") == true);
  CHECK(outcome.json().at("workspace_bytes").get<double>() < 1e8);
}

TEST_CASE_FIXTURE(WithTriangle, "the report of a program has an einsum's keys, and the operations saved") {
  const Outcome outcome =
      run("mlc stur p.stur --set N=5 --set N=40 --reps 2 --threads 2 --check --explain --json");
  REQUIRE(outcome.status == 0);
  const nlohmann::json report = outcome.json();
  CHECK(report.at("expr") == "y(i) := A(i, j) * x(j)\ntotal() := y(i)");
  CHECK(report.at("dtype") == "float64");
  CHECK(report.at("symbols").at("N") == 40);
  CHECK(report.at("outputs").at("y") == Shape{40});
  CHECK(report.at("flops").get<double>() < 0.6 * report.at("dense_flops").get<double>());
  CHECK(report.at("reps") == 2);
  CHECK(report.at("check").at("elements") == 41);
  CHECK(!report.contains("preprocess_seconds"));
  for (const char* key : {"version", "target", "threads", "output_shape", "compile_seconds", "seconds",
                          "gflops", "workspace_bytes", "explain"}) {
    CHECK(report.contains(key));
  }
}

TEST_CASE_FIXTURE(WithTriangle, "bad options of a program are refused by name") {
  check_refused("", "p.stur:1:10: the symbol 'N' has no value; add --set N=SIZE\n  symbols: N\n           ^");
  check_refused("--set N=4 -i A=a.npy", "p.stur:5:1: 'a.npy' has shape 3x3, but 'A' has shape 4x4 with N=4");
  check_refused("-i A=x.npy", "has rank 2");
  check_refused("--set M=4", "no symbol 'M' (it has N)");
  check_refused("--set N=-1", "--set: '-1'");
  check_refused("-i a.npy", "NAME=FILE");
  check_refused("--set N=3 -o totl=t.npy", "did you mean 'total'?");
  check_refused("--set N=3 -o y=t.npy -o total=./t.npy", "given twice");
  check_refused("--set N=3 --dtype c64", "float32 or float64");
  check_refused("--set N=3 --dtype bf16", "float32 or float64");
  check_refused("--emit rust", "not loops, cpp or cuda");
  check_refused("--emit cpp --json", "--emit-to");
  check_refused("--set N=3 --schedule 'y: parallel(q)'", "'q'");
  check_refused("--set N=100000000 --threads 1", "not enough memory", 3);
  check_refused("--set N=3 -o y=y.npy -o total=none/t.npy", "none/t.npy", 3);
  CHECK(!names().contains("y.npy"));
}

TEST_CASE_FIXTURE(WithTriangle, "a program in UTF-16 is scheduled, printed and dumped") {
  std::string wide = "\xFF\xFE";
  for (const char letter : read("p.stur")) wide += {letter, '\0'};
  write("wide.stur", wide);
  CHECK_MENTIONS(run("mlc stur wide.stur --emit loops --schedule 'y: split(i, 4, rows, lane)'").out, "lane");
  CHECK(run("mlc stur wide.stur --set N=9 --check --reps 1 --schedule 'y: split(i, 4, io, ii); parallel(io)'")
            .status == 0);
  CHECK(run("mlc stur p.stur --emit-to p.cu").out == "");
  CHECK_MENTIONS(read("p.cu"), "__global__");
  const nlohmann::json report =
      run("mlc stur p.stur --set N=9 --reps 1 --target neon --dump d --json").json();
  CHECK(!read("d/" + report.at("dump").at("kernels").at(0).at("file").get<std::string>()).empty());
}

TEST_CASE_FIXTURE(Shell, "a union of a strided set and a short run gains no element") {
  write("p.stur", "sum() := v(n)\nv:U(n) := (n % 4 = 0) + (n < 2)\nv:D(n) := (n < 6)");
  write("v.bin", bytes_of<double>({1, 2, 4, 8, 16, 32}));
  CHECK(run("mlc stur p.stur -i v=v.bin -o sum=sum.bin --reps 1").status == 0);
  CHECK(read("sum.bin") == bytes_of<double>({19}));
}

TEST_CASE_FIXTURE(Shell,
                  "a preprocessed tensor that no output needs is left out of a run, but not of source") {
  const std::string rules =
      "@preprocess_start\nidle(i) := a(i)\nidler() := idle(i)\ntwice(i) := 2 * b(i)\n@preprocess_end\n"
      "a:D(i) := (i < 2)\nb:D(i) := (i < 2)\nidle:D(i) := (i < 2)\ntwice:D(i) := (i < 2)\n";
  write("b.bin", bytes_of<double>({1, 10}));
  for (const std::string rest :
       {"y() := twice(i)", "y() := 2 * b(i)", "outputs: y\ny() := twice(i)\nz() := idler()"}) {
    CAPTURE(rest);
    write("p.stur", rules + rest);
    const Outcome outcome =
        run("mlc stur p.stur -i b=b.bin -o y=y.bin --reps 1 --check --explain --schedule 'idle: unroll(i)'");
    CHECK(outcome.err == "");
    CHECK(outcome.status == 0);
    CHECK_MENTIONS(outcome.out, "idle(i): not needed");
    CHECK(read("y.bin") == bytes_of<double>({22}));
    CHECK(run("mlc stur p.stur --emit loops").out.find("idle") == std::string::npos);
    for (const char* form : {"cpp", "cuda"}) {
      CHECK_MENTIONS(run(concat("mlc stur p.stur --init-tensors --emit ", form)).out, "idler");
    }
  }
}

TEST_CASE_FIXTURE(Shell, "a random diagonal matrix takes only the pages of its diagonal") {
  const Outcome outcome =
      run("mlc stur '" MLC_SAMPLES "/stur/matvec_diagonal.stur' --set N=17000 --reps 1 -o result=y.bin");
  REQUIRE(outcome.status == 0);
  CHECK(read("y.bin").find(bytes_of<double>({0})) == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "every STUR sample passes the check, and has sizes for the race") {
  const auto race_sizes = nlohmann::ordered_json::parse(std::ifstream(MLC_SAMPLES "/stur/sizes.json"));
  CHECK(race_sizes.size() == stur_samples().size());
  for (const std::filesystem::path& path : stur_samples()) {
    CAPTURE(path);
    const stur::Program program = read_sample(path);
    std::vector<std::string> listed;
    for (const auto& item : race_sizes.at(path.stem()).items()) listed.push_back(item.key());
    CHECK(listed == program.symbols);

    const std::string sizes = join(small_sizes(program), ",",
                                   [](const auto& size) { return concat(size.first, '=', size.second); });
    const Outcome outcome =
        run(concat("mlc stur '", path.string(), "' --set ", sizes, " --reps 1 --check --json"));
    CHECK(outcome.err == "");
    REQUIRE(outcome.status == 0);
    CHECK(outcome.json().at("check").at("sampled") == false);
    CHECK(outcome.json().contains("preprocess_seconds") == (path.stem() == "matvec_packed"));
  }
}

TEST_CASE("the C++ of every STUR sample agrees with brute force" * doctest::skip(!kCanCompileSource)) {
  struct Sample {
    stur::Program program;
    std::vector<std::pair<ir::Program, int>> functions;
  };
  SourceBatch batch;
  std::vector<Sample> samples;
  for (const std::filesystem::path& path : stur_samples()) {
    Sample& sample = samples.emplace_back(Sample{read_sample(path)});
    const stur::Compilation loops = stur::compile(
        sample.program, {.backend = stur::Backend::Cpp, .machine = {native_target(), host_profile(), 2}});
    if (loops.preprocessing)
      sample.functions.emplace_back(*loops.preprocessing, batch.add_cpp(*loops.preprocessing));
    sample.functions.emplace_back(loops.main, batch.add_cpp(loops.main));
  }
  for (const Sample& sample : samples) {
    CAPTURE(sample.program.file_name);
    stur::Run run{.sizes = small_sizes(sample.program)};
    std::map<std::string, std::vector<double>> arrays;
    for (const stur::Tensor& tensor : sample.program.tensors) {
      std::vector<double>& array = arrays[tensor.name];
      array.resize(element_count(array_shape_of(tensor, run.sizes)));
      fill_uniform(array.data(), std::ssize(array), DType::Float64, arrays.size());
      run.arrays[tensor.name] = array.data();
    }
    for (const auto& [loops, number] : sample.functions) {
      std::vector<void*> arguments;
      for (const ir::Array& array : ir::arguments_of(loops))
        arguments.push_back(arrays.at(array.name).data());
      batch.run(number, arguments, run.sizes);
    }
    CHECK(check_by_brute_force(sample.program, run).finding == "");
  }
}

TEST_CASE_FIXTURE(Shell, "an emitted main times both functions" * doctest::skip(!kCanCompileSource)) {
  const Outcome outcome = run("mlc stur '" MLC_SAMPLES "/stur/matvec_packed.stur' --emit cpp --init-tensors");
  const std::string printed = SourceBatch().run_main(outcome.out, "10");
  CHECK_MENTIONS(printed, "preprocess: ");
  CHECK_MENTIONS(printed, "fn: ");
}

}  // namespace
}  // namespace mlc::cli
