#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "loops/ir/program.h"
#include "support/shape.h"
#include "support/text.h"

namespace mlc::stur {

/// An offset into the program's text, for carets.
using Position = size_t;

struct Product;

/// An element of a tensor. The indices are variables of its rule, or symbols.
struct Access {
  std::string tensor;
  std::vector<std::string> indices;
};

/// One link of a chain: Less, LessOrEqual, Equal or NotEqual of integers in variables and symbols.
struct Comparison {
  ir::Expr holds;
  Position position = 0;
};

/// An element-wise function of a sum, whose products sum their own variables. Where an outer variable indexes
/// an axis in here, a comparison in the outer product keeps it within that axis.
struct Call {
  ir::Op function = ir::Op::Exp;
  std::vector<Product> argument;
  /// Of a Min or a Max of two.
  std::vector<Product> second;
  /// A Min or a Max of one is over the values of `searched` that meet `range`, which also keeps them within
  /// the axes that they index.
  std::vector<std::string> searched;
  std::vector<Comparison> range;

  bool is_search() const { return (function == ir::Op::Min || function == ir::Op::Max) && second.empty(); }
};

/// The value of a symbol.
struct SymbolValue {
  std::string symbol;
};

struct Factor {
  std::variant<double, SymbolValue, Access, Call> value;
  bool is_inverted = false;
  Position position = 0;
};

/// The sum of the factors' product, over those values of `summed` for which all comparisons hold.
struct Product {
  std::vector<Factor> factors;
  std::vector<Comparison> comparisons;
  std::vector<std::string> summed;
  Position position = 0;
};

struct Rule {
  /// Distinct, and no symbols.
  std::vector<std::string> variables;
  std::vector<Product> products;
  Position position = 0;
};

/// An array that holds only some elements of an input or an output: those of its `unique`.
struct Packing {
  /// For the axes of the tensor.
  std::vector<std::string> variables;
  /// Where an element lies in the array, in those variables and in symbols. No two lie in one place.
  std::vector<ir::Expr> indices;
  std::vector<ir::Expr> shape;
  /// Whether it is one of LAPACK's, which are right at all sizes. Others need `check_packings`.
  bool is_named = false;
  Position position = 0;
};

struct Tensor {
  std::string name;
  /// From `:D` or inferred, in terms of symbols. None is negative.
  std::vector<ir::Expr> shape;
  /// Absent for an input.
  std::optional<Rule> definition;
  /// `:U`: the union of the products, which have only comparisons. If absent, all elements are unique.
  std::optional<Rule> unique;
  /// `:R`, on an element's indices and then those of its source. The factors are the coefficient.
  std::optional<Rule> redundancy;
  std::optional<Packing> packing;
  /// From `iters`: variables of the definition, outermost first.
  std::vector<std::string> loop_order;
  bool is_output = false;
  bool is_preprocessed = false;
  /// Of its `:D`, or of its first use if it has none.
  Position position = 0;
};

/// A program whose names, ranks and declarations have been checked.
struct Program {
  std::string file_name;
  std::string text;
  std::vector<std::string> symbols;
  /// Each comes after those that it reads.
  std::vector<Tensor> tensors;
  std::map<std::string, Position> symbol_positions;
  /// The symbols that were made up for extents that no `:D` gives, each with an input that has it.
  std::map<std::string, std::string> implied_symbols;
  std::vector<std::string> warnings;

  const Tensor& tensor(const std::string& name) const;
  /// "file.stur:12"
  std::string locate(Position position) const;
  /// Throws Failure, with the line and a caret.
  [[noreturn]] void refuse(Position position, const std::string& message) const;
  template <typename... Parts>
  [[noreturn]] void refuse(Position position, const Parts&... message) const {
    refuse(position, concat(message...));
  }
};

/// Calls `visitor` on every factor, also on those in the arguments of functions.
void visit_factors(const std::vector<Product>& products, const std::function<void(const Factor&)>& visitor);

/// The variables and symbols in its indices and comparisons, at any depth.
std::vector<std::string> names_used_by(const Call& call);
std::vector<std::string> names_compared(const std::vector<Comparison>& comparisons);

/// Those that its own rule names.
std::set<std::string> tensors_read_by(const Tensor& tensor);

/// The outputs and all that they depend on, in the program's order.
std::vector<const Tensor*> needed_tensors(const Program& program);

/// An extent or a comparison (1 or 0), given all of its names. Throws Failure if a number exceeds 2^60.
int64_t value_of(const ir::Expr& integer, const ir::Sizes& values);
int64_t apply_to_integers(ir::Op op, int64_t left, int64_t right);
Shape shape_of(const Tensor& tensor, const ir::Sizes& sizes);
/// The extents of the array that holds it, which are its own unless it is packed.
const std::vector<ir::Expr>& array_extents_of(const Tensor& tensor);
Shape array_shape_of(const Tensor& tensor, const ir::Sizes& sizes);

}  // namespace mlc::stur
