#include "loops/schedule/fixtures.h"
#include "support/text.h"

namespace mlc::ir::hand_built {
namespace {

Program scheduled(Program program, std::string_view text) {
  for (const Step& step : parse_schedule(text)) program = apply_step(std::move(program), step);
  return program;
}

/// Checks the results as well.
std::string code_after(const Program& program, std::string_view text) {
  const Program result = scheduled(program, text);
  check_same_results(result, program);
  return to_string(result);
}

std::string objection(const Program& program, std::string_view text, Cause cause = Cause::IllegalSchedule) {
  return refusal_of(cause, [&] { scheduled(program, text); });
}

Program lower_triangle_times_vector() {
  const Array a = input("A", {kN, kN});
  const Array x = input("x", {kN});
  const Array y = output("y", {kN});
  return {
      {"N"},
      {a, x, y},
      {block(y, loop(kI, kN, {reduction(kK, kI, {sum_into(at(y, {kI}), at(a, {kI, kK}) * at(x, {kK}))})}))}};
}

TEST_CASE("a split has a tail only where its factor does not divide") {
  CHECK_MENTIONS(code_after(running_sum(32), "C: split(x, 8, xo, xi)"), "for xi in range(8):");
  const std::string code = code_after(running_sum(32), "C: split(x, 9, xo, xi)");
  CHECK_MENTIONS(code, "for xo in range(4):");
  CHECK_MENTIONS(code, "for xi in range(min(9, 32 - xo * 9)):");
  CHECK_MENTIONS(code_after(running_sum(128), "C: split(x, 8, _, 4, a, b, c)"), "for b in range(4):");
  code_after(running_sum(kN), "C: split(x, 3, _, 2, a, b, c)");
  CHECK_MENTIONS(objection(running_sum(128), "C: split(x, 8, 4, a, b)"),
                 "the factors give 32 passes, but the loop makes 128");
}

TEST_CASE("the loops of a recurrence keep their order") {
  const std::string message = objection(running_sum(32), "C: split(x, 4, xo, xi); reorder(xi, xo)");
  CHECK_MENTIONS(message, "C: reorder(xi, xo): C[xo * 4 + xi] is written at xo = ");
  CHECK_MENTIONS(message, "and then C[max(xo * 4 + xi - 1, 0)] is read at xo = ");
  CHECK_MENTIONS(message, "which is the same element of 'C'");
  CHECK_MENTIONS(objection(running_sum(kN), "C: vectorize(x)"),
                 "loop 'x' cannot be vectorized: C[x] is written at x = ");
  CHECK_MENTIONS(objection(running_sum(kN), "C: parallel(x)"), "the same element of 'C' if N = ");
}

TEST_CASE("a reduction can be vectorized, but not given to threads") {
  const Program product = matrix_product(kN);
  CHECK_MENTIONS(code_after(product, "C: vectorize(k)"), "reduction, vectorized");
  CHECK_MENTIONS(objection(product, "C: parallel(k)"),
                 "loop 'k' cannot be parallel: it is a reduction: C[i, j] is updated at k = ");
  CHECK_MENTIONS(objection(product, "C: bind(k, threadIdx.x)"), "it is a reduction");
  CHECK_MENTIONS(objection(product, "C: fuse(j, k, f); vectorize(f)"), "cannot be vectorized");
  code_after(product, "C: split(j, 16, jo, ji); reorder(i, jo, k, ji); vectorize(ji); parallel(i)");
}

TEST_CASE("a step keeps the kinds of earlier steps legal") {
  const Array c = output("C", {9, 9});
  const Expr diagonal_neighbour = at(c, {max(kI - 1, 0), max(kJ - 1, 0)});
  const Program wave{
      {}, {c}, {each_element(c, choose(less(0, min(kI, kJ)), diagonal_neighbour, f32(1)) + f32(1))}};
  code_after(wave, "C: parallel(j)");
  code_after(wave, "C: reorder(j, i)");
  CHECK_MENTIONS(objection(wave, "C: parallel(j); reorder(j, i)"), "loop 'j' cannot be parallel");
  CHECK_MENTIONS(objection(wave, "C: parallel(j); fuse(i, j, f)"), "loop 'f' cannot be parallel");
  CHECK_MENTIONS(objection(matrix_product(8), "C: vectorize(j); vectorize(k)"),
                 "inside loop 'j', which is vectorized");
  CHECK_MENTIONS(objection(matrix_product(8), "C: bind(i, blockIdx.x); bind(j, blockIdx.x)"),
                 "inside loop 'i'");
  CHECK_MENTIONS(objection(matrix_product(kN), "C: unroll(i)"), "has no constant bound");
  CHECK_MENTIONS(objection(matrix_product(64), "C: unroll(i); unroll(j)"), "more than 1024 copies");
}

TEST_CASE("reordered triangles and tails get exact bounds") {
  const std::string triangle = code_after(lower_triangle_times_vector(), "y: reorder(k, i)");
  CHECK_MENTIONS(triangle, "for k in range(N - 1):");
  CHECK_MENTIONS(triangle, "for i in range(k + 1, N):");
  const std::string tail = code_after(matrix_product(kN), "C: split(j, 4, jo, ji); reorder(ji, jo)");
  CHECK_MENTIONS(tail, "for ji in range(min(");
  CHECK((triangle + tail).find("if ") == std::string::npos);
}

TEST_CASE("loops that were fused over symbolic extents are still known to be independent") {
  code_after(matrix_product(kN), "C: fuse(i, j, f); split(f, 8, fo, fi); parallel(fo); vectorize(fi)");
  code_after(lower_triangle_times_vector(), "y: fuse(i, k, f)");
  CHECK_MENTIONS(objection(matrix_product(kN), "C: fuse(i, k, f)"), "only neighbours can be fused");
}

TEST_CASE("loops stay independent through any number of splits and fusions") {
  const std::string steps =
      "split(i, 3, a, b); split(j, 5, c, d); reorder(d, b, c, a); fuse(d, b, c, a, g); split(g, 7, p, q); "
      "reorder(q, p); fuse(q, p, h); split(h, 8, r, s); vectorize(s)";
  code_after(matrix_product(13), "C: " + steps + "; parallel(r)");
  code_after(matrix_product(kN), "C: " + steps + "; parallel(r)");
  code_after(neighbour_sums(13), "C: split(i, 8, io, ii); T: compute_at(C, io); " + steps);
}

TEST_CASE("a split tells nothing of a loop whose bounds move with one that shares its elements") {
  const Array c = output("C", {16});
  const Program windows{
      {"N"},
      {c},
      {loop(kI, 8, {For{"j", kI, kI + 8, LoopKind::Serial, false, {assign(at(c, {kJ}), f32(1))}}})}};
  code_after(windows, "C: split(j, 2, jo, ji); parallel(jo)");
  CHECK_MENTIONS(objection(windows, "C: split(j, 2, jo, ji); parallel(i)"), "the same element of 'C'");
  CHECK_MENTIONS(objection(windows, "C: split(j, 2, jo, ji); reorder(jo, i)"), "the same element of 'C'");
}

TEST_CASE("an index that is read from an array may be any") {
  const Array bins = input("bin", {kN}, Type::Int64);
  const Array counts = output("H", {8});
  const Program histogram{
      {"N"}, {bins, counts}, {loop(kI, kN, {Store{"H", {at(bins, {kI}) % 8}, f32(1), Update::Add}})}};
  CHECK_MENTIONS(objection(histogram, "H: parallel(i)"), "which may be the same element of 'H'");
  CHECK_MENTIONS(objection(histogram, "H: vectorize(i)"), "which may be the same element of 'H'");
  code_after(histogram, "H: split(i, 4, io, ii); reorder(ii, io)");
}

TEST_CASE("an inlined producer is gone, whatever was done to its loops") {
  for (const char* text : {"T: inline", "T: split(j, 3, a, b); reorder(b, i); inline",
                           "T: fuse(i, j, f); inline", "T: compute_at(C, j); inline"}) {
    const std::string code = code_after(neighbour_sums(kN), text);
    CHECK_MENTIONS(code, "C[i, j] = exp(A[i, j]) + exp(A[i, j + 1])");
    CHECK(code.find('T') == std::string::npos);
  }
  CHECK_MENTIONS(objection(neighbour_sums(kN), "C: inline"), "'C' is an output");
}

TEST_CASE("a producer does not move past a write to what it reads") {
  Program program = neighbour_sums(kN);
  program.arrays[0].role = Array::Role::Output;
  program.body.insert(program.body.begin() + 1, each_element(program.arrays[0], f32(0)));
  CHECK_MENTIONS(objection(program, "T: inline"),
                 "'T' reads 'A', and A[i, j] is written before the last use of 'T'");
  CHECK_MENTIONS(objection(program, "T: compute_at(C, i)"), "'T' reads 'A'");
}

TEST_CASE("compute_at shrinks a producer to what one pass reads") {
  CHECK_MENTIONS(code_after(neighbour_sums(kN), "T: compute_at(C, i)"), "local T: float32[1, N + 1]");
  const std::string code =
      code_after(neighbour_sums(kN),
                 "C: split(j, 8, jo, ji)\nT: compute_at(C, jo); vectorize(j); unroll(i)\nC: parallel(jo)");
  CHECK_MENTIONS(code, "local T: float32[1, 9]");
  CHECK_MENTIONS(code, "for T.i in range(i, i + 1):  # spatial, unrolled");
  CHECK_MENTIONS(code_after(neighbour_sums(6), "C: fuse(i, j, f)\nT: compute_at(C, f)"),
                 "local T: float32[1, 2]");
  CHECK_MENTIONS(objection(neighbour_sums(kN), "T: compute_at(C, i)\nC: reorder(j, i)"),
                 "'T' is computed between these loops");
}

TEST_CASE("a producer that is an output stays whole at its consumer's loop") {
  Program program = neighbour_sums(8);
  program.arrays[1].role = Array::Role::Output;
  CHECK(code_after(program, "T: compute_at(C, j)\nC: parallel(i)").find("local") == std::string::npos);
  CHECK_MENTIONS(objection(program, "C: parallel(j)\nT: compute_at(C, j)"), "loop 'j' cannot be parallel");
  program.body[1] = each_element(program.arrays[2], at(program.arrays[1], {kI, kJ}));
  CHECK_MENTIONS(objection(program, "T: compute_at(C, i)"), "may not read all of it");
}

TEST_CASE("a step applies to each nest of a block that has its loops") {
  Program program = separate_initial_values(scheduled(matrix_product(kN), "C: reorder(k, i)"));
  const std::string code = code_after(program, "C: split(j, 4, jo, ji); reorder(ji, k)");
  CHECK(code.find("for jo") != code.rfind("for jo"));
  CHECK(loops_of(program, "C") == std::vector<std::string>{"j", "i", "k"});
}

TEST_CASE("unknown and clashing names are errors that name the tensor") {
  const Program product = matrix_product(kN);
  CHECK_MENTIONS(objection(product, "C: vectorize(q)", Cause::UnknownName),
                 "'C' has no loop 'q'; its loops are i, j, k");
  CHECK_MENTIONS(objection(product, "D: inline", Cause::UnknownName),
                 "no loops compute a tensor 'D'; they compute C");
  CHECK_MENTIONS(objection(product, "C: split(j, 4, i, ji)", Cause::InvalidOption),
                 "'C' already has a loop 'i'");
  CHECK_MENTIONS(objection(product, "C: reorder(i, i)", Cause::InvalidOption), "'i' is named twice");
  code_after(product, "C: split(j, 4, j, N); vectorize(N)");
}

TEST_CASE("the text form takes any spacing, and prints back") {
  const std::vector<Step> steps = parse_schedule(
      "\xEF\xBB\xBF C :split ( j,16 , jo,ji ) ;; bind(jo, blockIdx.y);\r\n\r\n# a comment\n Ä: inline(); B: "
      "fuse(a,b,c)\n"
      "B: split(c, 2, _, d, e); compute_at(C, jo)");
  CHECK(join(steps, "|", [](const Step& step) { return to_string(step); }) ==
        "C: split(j, 16, jo, ji)|C: bind(jo, blockIdx.y)|Ä: inline|B: fuse(a, b, c)|B: split(c, 2, _, d, "
        "e)|B: compute_at(C, jo)");
}

TEST_CASE("a fault in the text form gets its line and a caret") {
  const auto fault = [](std::string_view text) {
    return refusal_of(Cause::InvalidExpression, [&] { parse_schedule(text); });
  };
  CHECK(fault("\nC: split(j, 0, a, b)\r\n") ==
        "line 2 of the schedule: a factor is a whole number from 1 to 2^40, or _ to have it inferred\n"
        "  C: split(j, 0, a, b)\n"
        "              ^");
  CHECK_MENTIONS(fault("C split(j)"), "expected ':' after the tensor's name");
  CHECK_MENTIONS(fault("C: tile(j)"), "there is no step 'tile'");
  CHECK_MENTIONS(fault("C: vectorize(j"), "expected ',' or ')', found the end of the line");
  CHECK_MENTIONS(fault("C: unroll(i) unroll(j)"), "expected ';' between steps");
  CHECK_MENTIONS(fault("C: split(j, 99999999999999999999, a, b)"), "a factor is a whole number");
  CHECK_MENTIONS(fault("C: split(j, 4)"), "expected split(loop, factor, outer, inner)");
  CHECK_MENTIONS(fault("C: bind(j, warp)"), "expected one of blockIdx.x");
}

}  // namespace
}  // namespace mlc::ir::hand_built
