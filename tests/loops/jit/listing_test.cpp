#include "disassembly.h"
#include "installed.h"
#include "loops/jit/agreement.h"
#include "support/text.h"

namespace mlc::jit::testing {
namespace {

/// Of a program's one kernel.
std::vector<std::string> disassemble(const Program& program, Target target) {
  const CompiledProgram compiled(program, {target, host_profile()});
  const std::vector<KernelListing> listings = compiled.listings();
  REQUIRE(listings.size() == 1);
  return mlc::disassemble(listings[0].code, target);
}

bool is_arm(Target target) { return target == Target::Neon || target == Target::Sme; }

int64_t count_lines(std::span<const std::string> lines, std::string_view part) {
  return std::ranges::count_if(lines,
                               [&](const std::string& line) { return line.find(part) != std::string::npos; });
}

TEST_CASE("the JIT's code is nothing but instructions, for every target") {
  Program program;
  Body body;
  for (const Type type : kNumberTypes) {
    const Array a = program.arrays.emplace_back(input(name_of(type).data(), {300}, type));
    const Array y = program.arrays.emplace_back(output(concat("y", name_of(type)).c_str(), {300}, type));
    Expr value =
        choose(less(at(a, {299 - i}), at(a, {2 * i})), at(a, {i + 7}) / at(a, {0}), Expr::cast(type, i / 3));
    if (is_real(type)) {
      for (const Op op : {Op::Exp, Op::Log, Op::Tanh, Op::Sigmoid, Op::Erf, Op::Gelu, Op::Sqrt})
        value = unary(op, value);
    }
    for (const LoopKind kind : kScalarAndVector)
      body.push_back(loop(i, j, {update(at(y, {i}), value, Update::Max)}, kind));
  }
  program.body = {loop(j, 100, body)};
  for (const Target target : kAllTargets) {
    if (!is_installed(facts_of(target).objdump)) continue;
    const std::vector<std::string> lines = disassemble(program, target);
    for (const std::string_view fault : {"(bad)", "undefined", ".inst", ".byte", "udf"})
      CHECK(count_lines(lines, fault) == 0);
    CHECK(count_lines(std::span(lines).last(1), "ret") == 1);
  }
}

TEST_CASE("a transposed operand and short rows are loaded in chunks, on every target") {
  const Array x = input("x", {64, 64});
  const Array triples = input("triples", {64, 3});
  const Array y = output("y", {64, 64});
  const Expr sum = at(triples, {j, 0}) + at(triples, {j, 1}) + at(triples, {j, 2});
  for (const Stmt& nest : {loop(i, 64, {loop(j, 16, {assign(at(y, {i, j}), at(x, {j, i}))}, kVectorized)}),
                           loop(j, 64, {assign(at(y, {0, j}), sum)}, kVectorized)}) {
    for (const Target target : kAllTargets) {
      if (!is_installed(facts_of(target).objdump)) continue;
      const std::vector<std::string> lines = disassemble({{}, {x, triples, y}, {nest}}, target);
      CHECK(count_lines(lines, is_arm(target) ? "zip2" : "vunpckhps") > 0);
      CHECK(count_lines(lines, is_arm(target) ? "ldr s" : "vmovss") == 0);
    }
  }
}

TEST_CASE("a second loop over a row of a large array prefetches the next row") {
  const int64_t rows = host_profile().caches.l2 / 256;
  const Array a = input("A", {rows, 300});
  const Array y = output("y", {rows});
  const Stmt sweep = loop(j, 300, {update(at(y, {i}), at(a, {i, j}))}, kVectorized);
  check_agreement({{}, {a, y}, {loop_from(i, rows - 3, rows, {sweep, sweep})}});
  for (const Target target : kAllTargets) {
    if (!is_installed(facts_of(target).objdump)) continue;
    const std::string_view prefetch = is_arm(target) ? "prf" : "prefetch";
    CHECK(count_lines(disassemble({{}, {a, y}, {loop(i, rows, {sweep})}}, target), prefetch) == 0);
    CHECK(count_lines(disassemble({{}, {a, y}, {loop(i, rows, {sweep, sweep})}}, target), prefetch) > 0);
  }
}

TEST_CASE("the loop around a register tile holds its multiply-adds, their loads, and three counters") {
  constexpr int64_t kRows = 4;
  constexpr int64_t kVectors = 2;
  for (const Target target : kAllTargets) {
    if (!is_installed(facts_of(target).objdump)) continue;
    const int64_t columns = kVectors * facts_of(target).vector_bytes / 4;
    const Array a = input("A", {kRows, 100});
    const Array b = input("B", {100, columns});
    const Array c = output("C", {kRows, columns});
    const Stmt tile = loop(
        i, kRows, {loop(j, columns, {update(at(c, {i, j}), at(a, {i, k}) * at(b, {k, j}))}, kVectorized)},
        LoopKind::Unrolled);
    const std::vector<std::string> lines = disassemble({{}, {a, b, c}, {loop(k, 100, {tile})}}, target);

    const auto is_jump = [](const std::string& line) {
      return count_lines({&line, 1}, "\tjg ") + count_lines({&line, 1}, "\tb.gt") > 0;
    };
    const auto jump = std::ranges::find_if(lines, is_jump);
    REQUIRE(jump != lines.end());
    const int64_t start = std::stoll(jump->substr(jump->find("0x")), nullptr, 16);
    const auto first = std::ranges::find(
        lines, start, [](const std::string& line) { return std::stoll(line, nullptr, 16); });
    const std::span<const std::string> pass(first, jump);
    INFO(join(pass, "\n"));
    CHECK(count_lines(pass, is_arm(target) ? "fmla" : "vfmadd") == kRows * kVectors);
    CHECK(std::ssize(pass) <= kRows * kVectors + kRows + kVectors + 3);
  }
}

}  // namespace
}  // namespace mlc::jit::testing
