// Small programs for the tests of schedules.

#pragma once

#include "loops/hand_built.h"
#include "loops/schedule/step.h"

namespace mlc::ir::hand_built {

inline const Expr kI = var("i");
inline const Expr kJ = var("j");
inline const Expr kK = var("k");
inline const Expr kN = var("N");

inline Stmt block(const Array& tensor, const Stmt& nest) { return Block{tensor.name, {}, {nest}}; }

/// The block that assigns each element of a matrix.
inline Stmt each_element(const Array& matrix, const Expr& value) {
  return block(matrix,
               loop(kI, matrix.shape[0], {loop(kJ, matrix.shape[1], {assign(at(matrix, {kI, kJ}), value)})}));
}

inline Stmt product_into(const Array& result, const Expr& left, const Expr& right, const Expr& depth) {
  const Stmt sum = reduction(kK, depth, {sum_into(at(result, {kI, kJ}), left * right)});
  return block(result, loop(kI, result.shape[0], {loop(kJ, result.shape[1], {sum})}));
}

inline Program matrix_product(const Expr& size) {
  const Array a = input("A", {size, size});
  const Array b = input("B", {size, size});
  const Array c = output("C", {size, size});
  return {{"N"}, {a, b, c}, {product_into(c, at(a, {kI, kK}), at(b, {kK, kJ}), size)}};
}

/// C[x] = A[x] + C[max(x - 1, 0)]
inline Program running_sum(const Expr& size) {
  const Array a = input("A", {size});
  const Array c = output("C", {size});
  const Expr x = var("x");
  return {
      {"N"}, {a, c}, {block(c, loop(x, size, {assign(at(c, {x}), at(a, {x}) + at(c, {max(x - 1, 0)}))}))}};
}

/// T = exp(A), and then C[i, j] = T[i, j] + T[i, j + 1].
inline Program neighbour_sums(const Expr& size) {
  const Array a = input("A", {size, size + 1});
  const Array t = temporary("T", {size, size + 1});
  const Array c = output("C", {size, size});
  return {{"N"},
          {a, t, c},
          {each_element(t, unary(Op::Exp, at(a, {kI, kJ}))),
           each_element(c, at(t, {kI, kJ}) + at(t, {kI, kJ + 1}))}};
}

inline void check_same_results(const Program& changed, const Program& original, int64_t size = 13) {
  INFO(to_string(changed));
  const Program bound = bind_symbols(original, {{"N", size}});
  const Arguments expected(bound);
  const Arguments actual(bound);
  evaluate(bound, expected.pointers());
  evaluate(bind_symbols(changed, {{"N", size}}), actual.pointers());
  actual.check_agrees_with(expected);
}

}  // namespace mlc::ir::hand_built
