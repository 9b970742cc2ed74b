#pragma once

#include <vector>

#include "stur/parse/line.h"

namespace mlc::stur {

/// A line with `:=`.
struct Statement {
  enum class Kind : uint8_t { Definition, Extents, Unique, Redundancy };

  Kind kind = Kind::Definition;
  Name tensor;
  std::vector<Name> indices;
  std::vector<Product> products;
  bool is_preprocessed = false;

  /// "B", "B:D", "B:U" or "B:R".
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
