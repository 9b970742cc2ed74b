#include "loops/ir/print.h"

#include <array>

#include "support/text.h"

namespace mlc::ir {
namespace {

std::string print_list(const std::vector<Expr>& items, const Abbreviations& abbreviations) {
  return join(items, ", ", [&](const Expr& item) { return to_string(item, abbreviations); });
}

std::string print_heading(const Stmt& stmt, const Abbreviations& abbreviations) {
  const auto print = [&](const Expr& expr) { return to_string(expr, abbreviations); };
  if (const auto* store = stmt.as<Store>()) {
    constexpr std::array<std::string_view, 3> kAssignments = {" = ", " += ", " max= "};
    return concat(store->array, '[', print_list(store->indices, abbreviations), ']',
                  kAssignments[static_cast<size_t>(store->update)], print(store->value),
                  store->initial ? "  # starts at " + print(*store->initial) : "");
  }
  if (const auto* branch = stmt.as<If>()) return concat("if ", print(branch->condition), ':');
  if (const auto* loop = stmt.as<For>()) {
    return concat("for ", loop->variable, " in range(", loop->begin == 0 ? "" : print(loop->begin) + ", ",
                  print(loop->end), "):  # ", loop->is_reduction ? "reduction" : "spatial",
                  loop->kind == LoopKind::Serial ? "" : concat(", ", name_of(loop->kind)));
  }
  const Block& block = *stmt.as<Block>();
  const auto list = [](const std::set<std::string>& names) {
    return names.empty() ? "nothing" : join(names, ", ");
  };
  return concat("block ", block.name, ":  # reads ", list(arrays_read(block.body)), "; writes ",
                list(arrays_written(block.body)));
}

void print_body(const Body& body, const Abbreviations& abbreviations, const std::string& indent,
                std::string& text) {
  for (const Stmt& stmt : body) {
    const auto* block = stmt.as<Block>();
    const bool has_heading = !block || !block->name.empty();
    const std::string inner_indent = has_heading ? indent + "  " : indent;
    if (has_heading) text += concat(indent, print_heading(stmt, abbreviations), '\n');
    if (block) {
      for (const Array& local : block->locals) text += concat(inner_indent, "local ", to_string(local), '\n');
    }
    if (const Body* inner = body_of(stmt)) print_body(*inner, abbreviations, inner_indent, text);
  }
}

}  // namespace

int binding_of(Op op) {
  if (op == Op::Or) return 0;
  if (op == Op::And) return 1;
  if (is_comparison(op)) return 2;
  if (op == Op::Add || op == Op::Subtract) return 3;
  if (op == Op::Multiply || op == Op::Divide || op == Op::Modulo) return 4;
  return op == Op::Not || op == Op::Negate ? kUnaryBinding : kTightestBinding;
}

std::string format_real(Type type, double value) {
  const std::string text =
      type == Type::Float32 ? format_exactly(static_cast<float>(value)) : format_exactly(value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string to_string(const Expr& expr, const Abbreviations& abbreviations) {
  const Op op = expr.op();
  if (op == Op::Constant) {
    if (expr.type() == Type::Bool) return expr.integer() != 0 ? "true" : "false";
    return is_real(expr.type()) ? format_real(expr.type(), expr.real()) : concat(expr.integer());
  }
  if (op == Op::Variable) return expr.name();
  if (op == Op::Load) {
    const std::optional<std::string> text = abbreviations ? abbreviations(expr) : std::nullopt;
    return text ? *text : concat(expr.name(), '[', print_list(expr.operands(), abbreviations), ']');
  }
  const int binding = binding_of(op);
  if (binding == kTightestBinding) {
    return concat(op == Op::Cast ? name_of(expr.type()) : name_of(op), '(',
                  print_list(expr.operands(), abbreviations), ')');
  }
  const auto operand = [&](size_t number, int least_binding) {
    const std::string text = to_string(expr[number], abbreviations);
    return binding_of(expr[number].op()) < least_binding ? concat('(', text, ')') : text;
  };
  if (binding == kUnaryBinding) return concat(name_of(op), operand(0, kTightestBinding));
  return concat(operand(0, binding), ' ', name_of(op), ' ', operand(1, binding + 1));
}

std::string excerpt_of(const Expr& expr) {
  constexpr size_t kLongest = 80;
  std::string text = to_string(expr);
  const size_t cut = text.find(' ', kLongest);
  if (cut != std::string::npos) text.replace(cut, std::string::npos, " ...");
  return text;
}

std::string to_string(const Array& array) {
  return concat(array.name, ": ", name_of(array.type), '[', print_list(array.shape, {}), ']');
}

std::string to_string(const Body& body, const Abbreviations& abbreviations) {
  std::string text;
  print_body(body, abbreviations, "", text);
  return text;
}

std::string to_string(const Program& program) {
  constexpr std::array<std::string_view, 3> kRoles = {"input ", "output ", "temporary "};
  std::string text = program.symbols.empty() ? "" : concat("sizes ", join(program.symbols, ", "), '\n');
  for (const Array& array : program.arrays) {
    text += concat(kRoles[static_cast<size_t>(array.role)], to_string(array), '\n');
  }
  return text + to_string(program.body);
}

}  // namespace mlc::ir
