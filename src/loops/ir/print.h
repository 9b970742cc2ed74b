#pragma once

#include <string>

#include "loops/ir/program.h"

namespace mlc::ir {

/// Gives the text of those loads that stand for something else.
using Abbreviations = std::function<std::optional<std::string>(const Expr& load)>;

/// "sigmoid(A[i, j] + 0.5)".
std::string to_string(const Expr& expr, const Abbreviations& abbreviations = {});
/// The start of a long expression, for messages.
std::string excerpt_of(const Expr& expr);
/// "A: float32[64, N]".
std::string to_string(const Array& array);
/// Indented code, a line a statement, that says how each loop runs and what each block reads and writes.
std::string to_string(const Body& body, const Abbreviations& abbreviations = {});
std::string to_string(const Program& program);

/// The shortest digits that read back as a finite real of this type, always with a point or an exponent.
std::string format_real(Type type, double value);

/// How tightly an operation binds, as in C: 0 for `||`, up to kTightestBinding for names and calls.
int binding_of(Op op);
constexpr int kUnaryBinding = 5;
constexpr int kTightestBinding = 6;

}  // namespace mlc::ir
