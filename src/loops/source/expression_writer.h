#pragma once

#include <map>
#include <string>

#include "loops/ir/facts.h"
#include "loops/source/source_file.h"

namespace mlc::ir {

std::string_view cpp_name_of(Type type);

/// Writes expressions in the C++ that CUDA shares. It uses C++'s own operators wherever they mean the same.
class ExpressionWriter {
 public:
  ExpressionWriter(SourceFile& file, const Program& program);

  /// The arrays and the loops that are in scope.
  void declare(const Array& array) { arrays_[array.name] = array; }
  Facts& facts() { return facts_; }

  std::string value(const Expr& expr) { return write(expr, Use::Value).text; }
  /// An index or a bound, whose arithmetic on sizes and loop variables is taken not to wrap around.
  std::string position(const Expr& expr) { return write(expr, Use::Position).text; }
  /// "A[i * N + j]".
  std::string element(const std::string& array, const std::vector<Expr>& indices);
  Expr element_count(const Array& array) const;

 private:
  enum class Use : uint8_t { Value, Position };

  struct Text {
    std::string text;
    int binding = 0;
  };

  Text write(const Expr& expr, Use use);
  std::string operand(const Expr& expr, Use use, int least_binding);
  Text call(const std::string& function, const std::vector<Expr>& arguments, Use use);
  Text write_select(const Expr& expr, Use use);
  Text write_operator(const Expr& expr, Use use);
  bool needs_helper(const Expr& expr, Use use) const;

  SourceFile& file_;
  std::map<std::string, Array> arrays_;
  Facts facts_;
};

}  // namespace mlc::ir
