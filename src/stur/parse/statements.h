#pragma once

#include <vector>

#include "stur/parse/line.h"

namespace mlc::stur {

/// The right side of a `:P`: `symmetric band(K, 0)`, or `(j, i - j) in (N, K + 1)`, which has no name.
struct Layout {
  Name name;
  bool is_symmetric = false;
  std::vector<ir::Expr> arguments;
  std::vector<ir::Expr> shape;
};

/// A line with `:=`.
struct Statement {
  enum class Kind : uint8_t { Definition, Extents, Unique, Redundancy, Packing };

  Kind kind = Kind::Definition;
  Name tensor;
  std::vector<Name> indices;
  std::vector<Product> products;
  Layout layout;
  bool is_preprocessed = false;

  /// "B", "B:D", "B:U", "B:R" or "B:P".
  std::string head() const;
};

struct LoopOrder {
  Name tensor;
  std::vector<Name> variables;
};

/// What the lines of a program say, in the order written, before any name is looked up.
struct Statements {
  std::vector<Name> symbols;
  std::vector<Name> outputs;
  std::vector<LoopOrder> loop_orders;
  std::vector<Statement> rules;
};

/// Needs only the program's text and the name of its file.
Statements parse_statements(const Program& program);

}  // namespace mlc::stur
