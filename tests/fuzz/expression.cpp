// Parses, binds and orders any text. It must be refused with a Failure, or give a well-formed tree.

#include "einsum/expression.h"

#include <cstddef>
#include <cstdint>

#include "einsum/bind.h"
#include "einsum/ordered_tree.h"
#include "einsum/path.h"
#include "support/failure.h"
#include "support/random.h"

namespace mlc {
namespace {

/// Mostly sizes that agree, so that binding succeeds.
int64_t draw_extent(const std::string& label, uint64_t seed, Random& random) {
  if (random.chance(0.05)) return random.below(3);
  Random of_label(seed + static_cast<uint64_t>(label.back()));
  return of_label.chance(0.05) ? int64_t{1} << of_label.below(63) : of_label.below(6);
}

std::vector<Shape> draw_shapes(const Expression& expression, uint64_t seed, Random& random) {
  std::vector<Shape> shapes;
  for (const Expression::Term& term : expression.terms) {
    if (!term.is_input()) continue;
    Shape& shape = shapes.emplace_back();
    for (const std::string& label : term.labels) {
      const size_t axes = label == Expression::kEllipsis ? random.below(4) : 1;
      shape.insert(shape.end(), axes, draw_extent(label, seed, random));
    }
  }
  return shapes;
}

Path draw_path(int operands, Random& random) {
  constexpr int kMostForQuickOptimal = 9;
  Path path = {.search = static_cast<Path::Search>(random.below(4))};
  if (path.search == Path::Search::Optimal && operands > kMostForQuickOptimal)
    path.search = Path::Search::Auto;
  while (path.search == Path::Search::Given && operands > 1) {
    std::vector<int>& step = path.steps.emplace_back(1 + random.below(3));
    for (int& place : step) place = random.below(operands);
    operands -= static_cast<int>(step.size()) - 1;
  }
  return path;
}

void exercise(uint64_t seed, std::string_view text) {
  Random random(seed);
  const Expression expression = parse_expression(text);
  const std::vector<Shape> shapes = random.chance(0.1)
                                        ? shapes_from_dims(expression, Shape(random.below(6), 2))
                                        : draw_shapes(expression, seed, random);
  const Tree tree = bind_shapes(expression, shapes, random.chance(0.1));
  const Tree ordered = order_contractions(tree, draw_path(expression.input_count(), random),
                                          rates_of({Target::Neon, host_profile()}, DType::Float32));
  ensure(broken_promise(tree, ordered).empty(), "the ordered tree is well formed");
  try {
    const std::string printed = to_string(tree);
    ensure(to_string(bind_shapes(parse_expression(printed), shapes, true)) == printed,
           "a tree reads back as itself");
    parse_expression(to_string(ordered));
  } catch (const Failure&) {
    ensure(false, "a printed tree is accepted");
  }
}

}  // namespace
}  // namespace mlc

/// The first byte seeds the sizes and the path; the rest is the expression.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  try {
    mlc::exercise(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const mlc::Failure&) {
    return 0;
  }
  return 0;
}
