#include "stur/parse/parse.h"

#include <algorithm>
#include <map>
#include <set>

#include "stur/parse/declarations.h"
#include "stur/parse/extents.h"
#include "stur/parse/layouts.h"
#include "stur/parse/statements.h"
#include "stur/parse/variables.h"
#include "stur/sets/algebra.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

constexpr size_t kMaxTensors = 1000;
constexpr size_t kMaxSymbols = 64;

std::string with_unix_line_ends(std::string_view text) {
  std::string result;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text.substr(index, 2) == "\r\n") continue;
    result += text[index] == '\r' ? '\n' : text[index];
  }
  return result;
}

/// Gathers what the statements say about each tensor, and checks that it fits together.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Program& program) : program_(program) {}

  void build(const Statements& statements) {
    for (const Name& symbol : statements.symbols) add_symbol(symbol);
    using enum Statement::Kind;
    for (const Statement::Kind kind : {Extents, Definition, Packing, Unique, Redundancy}) {
      for (const Statement& statement : statements.rules) {
        if (statement.kind == kind) add(statement);
      }
    }
    select_outputs(statements.outputs);
    for (const LoopOrder& order : statements.loop_orders) set_loop_order(order);
    for (auto& [name, tensor] : tensors_) {
      if (tensor.packing) complete_packing(tensor);
    }
    for (const Statement& statement : statements.rules) place(statement.tensor);
    infer_extents(program_);
    for (Tensor& tensor : program_.tensors) {
      if (tensor.definition) bound_arguments(program_, tensor);
    }
  }

 private:
  void add_symbol(const Name& symbol) {
    if (!program_.symbol_positions.emplace(symbol.text, symbol.position).second) return;
    program_.symbols.push_back(symbol.text);
    if (program_.symbols.size() > kMaxSymbols)
      refuse(symbol, "a program has at most ", kMaxSymbols, " symbols");
  }

  void add(const Statement& statement) {
    const Name& name = statement.tensor;
    if (program_.symbol_positions.contains(name.text))
      refuse(name, "'", name.text, "' is a symbol, so it cannot name a tensor");
    if (statement.kind == Statement::Kind::Extents) return add_extents(statement);
    if (statement.kind == Statement::Kind::Definition) return add_definition(statement);
    if (statement.kind == Statement::Kind::Packing) return add_packing(statement);
    add_structure(statement);
  }

  Tensor& declare(const Name& name) {
    if (tensors_.size() == kMaxTensors) refuse(name, "a program has at most ", kMaxTensors, " tensors");
    return tensors_[name.text] = {.name = name.text, .position = name.position};
  }

  void add_extents(const Statement& statement) {
    std::vector<ir::Expr> shape = read_extents(program_, statement);
    const auto earlier = tensors_.find(statement.tensor.text);
    if (earlier == tensors_.end()) {
      declare(statement.tensor).shape = std::move(shape);
    } else if (extents_differ(program_, earlier->second.shape, shape)) {
      refuse_conflict(statement, earlier->second.position);
    }
  }

  Tensor& use(const Statement& statement, size_t per_axis = 1) {
    const bool is_stray =
        statement.kind != Statement::Kind::Definition && !tensors_.contains(statement.tensor.text);
    if (is_stray && !statement.indices.empty())
      refuse(statement.tensor, "no rule reads or computes '", statement.tensor.text, "'");
    std::vector<std::string> indices;
    for (const Name& index : statement.indices) indices.push_back(index.text);
    return use(statement.tensor, indices, per_axis);
  }

  /// The tensor, which is given `per_axis` indices for each of its axes. Without a `:D`, its first use tells
  /// its rank.
  Tensor& use(const Name& name, const std::vector<std::string>& indices, size_t per_axis = 1) {
    const size_t count = indices.size();
    const bool is_new = !tensors_.contains(name.text);
    Tensor& tensor = is_new ? declare(name) : tensors_.at(name.text);
    for (size_t axis = 0; is_new && axis < count / per_axis; ++axis)
      tensor.shape.push_back(unknown_extent(name.text, axis, indices[axis]));
    if (const size_t wanted = tensor.shape.size() * per_axis; count != wanted) {
      refuse(name, "'", name.text, "' has rank ", tensor.shape.size(), " (", program_.locate(tensor.position),
             "), so it takes ", wanted, wanted == 1 ? " index" : " indices", " here, not ", count);
    }
    return tensor;
  }

  void add_definition(const Statement& statement) {
    Tensor& tensor = use(statement);
    if (tensor.definition) {
      refuse(statement.tensor, "'", tensor.name, "' already has a rule (",
             program_.locate(tensor.definition->position), "); to add to it, write one sum");
    }
    tensor.definition = make_rule(program_, statement);
    tensor.is_preprocessed = statement.is_preprocessed;
    visit_factors(tensor.definition->products, [&](const Factor& factor) {
      const auto* access = std::get_if<Access>(&factor.value);
      if (access != nullptr) use({access->tensor, factor.position}, access->indices);
    });
  }

  void add_structure(const Statement& statement) {
    const bool is_map = statement.kind == Statement::Kind::Redundancy;
    Tensor& tensor = use(statement, is_map ? 2 : 1);
    Rule rule = read_structure(program_, statement);
    if (tensor.definition && (is_map || !tensor.packing)) {
      program_.warnings.push_back(
          concat(program_.locate(rule.position), ": ", statement.head(),
                 " is ignored, since the structure of a computed tensor is inferred"));
      return;
    }
    if (!is_map && tensor.packing && tensor.packing->is_named) {
      refuse(statement.tensor, "the layout of '", tensor.name, "' (",
             program_.locate(tensor.packing->position), ") already says which elements are unique");
    }
    if (is_map && !tensor.unique) {
      refuse(statement.tensor, statement.head(), " maps to unique elements, so ", tensor.name,
             ":U must say which those are");
    }
    std::optional<Rule>& kept = is_map ? tensor.redundancy : tensor.unique;
    if (kept && structures_differ(program_, tensor, *kept, rule)) refuse_conflict(statement, kept->position);
    kept = std::move(rule);
  }

  void add_packing(const Statement& statement) {
    Tensor& tensor = use(statement);
    if (tensor.packing) {
      refuse(statement.tensor, "'", tensor.name, "' already has a layout (",
             program_.locate(tensor.packing->position), ')');
    }
    read_layout(program_, statement, tensor);
  }

  void complete_packing(Tensor& tensor) const {
    const Position position = tensor.packing->position;
    if (tensor.definition && (!tensor.is_output || tensor.is_preprocessed)) {
      program_.refuse(position, "only an input, or an output outside preprocessing, can be packed; '",
                      tensor.name, "' is neither");
    }
    if (!tensor.unique) tensor.unique = {tensor.packing->variables, {{.position = position}}, position};
  }

  Tensor& computed_tensor(const Name& name) {
    const auto found = tensors_.find(name.text);
    if (found == tensors_.end() || !found->second.definition)
      refuse(name, "no rule computes '", name.text, "'");
    return found->second;
  }

  void select_outputs(const std::vector<Name>& outputs) {
    for (const Name& name : outputs) computed_tensor(name).is_output = true;
    if (!outputs.empty()) return;
    for (auto& [name, tensor] : tensors_) tensor.is_output = tensor.definition && !tensor.is_preprocessed;
    if (std::ranges::none_of(tensors_, [](const auto& entry) { return entry.second.is_output; }))
      program_.refuse(0, "the program has no output; it needs a rule such as y(i) := A(i, j) * x(j)");
  }

  void set_loop_order(const LoopOrder& order) {
    Tensor& tensor = computed_tensor(order.tensor);
    const std::vector<std::string> known = variables_of(program_, *tensor.definition);
    std::vector<std::string> variables;
    for (const Name& name : order.variables) {
      if (!has(known, name.text))
        refuse(name, "the rule of '", tensor.name, "' has no variable '", name.text, "'");
      if (has(variables, name.text)) refuse(name, "'", name.text, "' stands twice in this order");
      variables.push_back(name.text);
    }
    if (!tensor.loop_order.empty() && tensor.loop_order != variables)
      refuse(order.tensor, "'", tensor.name, "' already has another loop order");
    tensor.loop_order = std::move(variables);
  }

  /// Appends the tensor to the program, after those that it reads.
  void place(const Name& name) {
    if (const auto start = std::ranges::find(readers_, name.text); start != readers_.end()) {
      const std::vector<std::string> cycle(start, readers_.end());
      refuse(name, "the rules form a cycle: ", join(cycle, " reads "), " reads ", name.text);
    }
    if (!placed_.insert(name.text).second) return;
    const Tensor& tensor = tensors_.at(name.text);
    readers_.push_back(name.text);
    if (tensor.definition) {
      visit_factors(tensor.definition->products, [&](const Factor& factor) {
        const auto* access = std::get_if<Access>(&factor.value);
        if (access != nullptr) place_operand(tensor, {access->tensor, factor.position});
      });
    }
    readers_.pop_back();
    program_.tensors.push_back(tensor);
  }

  void place_operand(const Tensor& reader, const Name& name) {
    place(name);
    const Tensor& operand = tensors_.at(name.text);
    if (reader.is_preprocessed && operand.definition && !operand.is_preprocessed)
      refuse(name, "preprocessing cannot read '", name.text, "', which is computed after it");
  }

  [[noreturn]] void refuse_conflict(const Statement& statement, Position earlier) const {
    refuse(statement.tensor, "this ", statement.head(), " differs from the one at ",
           program_.locate(earlier));
  }

  template <typename... Parts>
  [[noreturn]] void refuse(const Name& name, const Parts&... message) const {
    program_.refuse(name.position, message...);
  }

  Program& program_;
  std::map<std::string, Tensor> tensors_;
  std::set<std::string> placed_;
  /// The tensors that are being placed, each read by the one before.
  std::vector<std::string> readers_;
};

}  // namespace

Program parse(std::string_view text, std::string file_name) {
  if (text.size() > kMaxProgramBytes) {
    throw Failure(Cause::LimitExceeded,
                  concat(file_name, ": a program has at most ", format_bytes(kMaxProgramBytes)));
  }
  Program program{.file_name = std::move(file_name), .text = with_unix_line_ends(text)};
  ProgramBuilder(program).build(parse_statements(program));
  return program;
}

}  // namespace mlc::stur
