#include "loops/source/function_writer.h"

#include "support/text.h"

namespace mlc::ir {

std::set<std::string> variables_used(const Body& body, const std::vector<Array>& arrays) {
  std::vector<Expr> used;
  visit_expressions(body, [&](const Expr& expr) { used.push_back(expr); });
  const std::set<std::string> touched = arrays_touched(body);
  for (const Array& array : arrays) {
    // The first extent is no part of an offset.
    if (touched.contains(array.name) && !array.shape.empty())
      used.insert(used.end(), array.shape.begin() + 1, array.shape.end());
  }
  return variables_in(used);
}

std::string with_parameters(std::string_view heading, const std::vector<std::string>& items) {
  constexpr size_t kWidth = 108;
  const std::string line = concat(heading, '(', join(items, ", "), ')');
  return line.size() <= kWidth ? line : concat(heading, "(\n    ", join(items, ",\n    "), ')');
}

void FunctionWriter::write(const Stmt& stmt) {
  if (const auto* loop = stmt.as<For>()) return write_loop(*loop);
  if (const auto* store = stmt.as<Store>()) return write_store(*store);
  if (const auto* block = stmt.as<Block>()) return write_block(*block);
  code_.open(concat("if (", expressions_.position(stmt.as<If>()->condition), ')'));
  write_body(stmt.as<If>()->body);
  code_.close();
}

void FunctionWriter::write_loop(const For& loop) {
  open_loop(loop);
  write_body(loop.body);
  close_loop();
}

void FunctionWriter::write_body(const Body& body) {
  for (const Stmt& stmt : body) write(stmt);
}

void FunctionWriter::open_function(std::string_view result_type, const std::string& name) {
  const std::set<std::string> touched = arrays_touched(program_.body);
  const std::set<std::string> variables = variables_used(program_.body, program_.arrays);
  const auto attribute = [](bool is_used) { return is_used ? "" : "[[maybe_unused]] "; };

  std::vector<std::string> parameters;
  for (const Array& array : arguments_of(program_)) {
    const bool is_output = array.role == Array::Role::Output;
    const auto extent = [&](const Expr& expr) { return expressions_.position(expr); };
    code_.line(concat("// ", is_output ? "Output " : "Input ", file_.identifiers().of_array(array.name), '[',
                      join(array.shape, ", ", extent), ']'));
    parameters.push_back(attribute(touched.contains(array.name)) + pointer_declaration(array, is_output));
  }
  for (const std::string& symbol : program_.symbols) {
    parameters.push_back(
        concat(attribute(variables.contains(symbol)), "int64_t ", file_.identifiers().of_variable(symbol)));
  }
  code_.open(with_parameters(concat(result_type, ' ', name), parameters));
  for (const Array& array : program_.arrays) {
    if (array.role == Array::Role::Temporary && touched.contains(array.name)) allocate(array);
  }
}

void FunctionWriter::open_loop(const For& loop, std::string_view start, std::string_view step) {
  const std::string& counter = file_.identifiers().of_variable(loop.variable);
  std::string begin = expressions_.position(loop.begin);
  if (!start.empty())
    begin = loop.begin == 0 ? std::string(start) : concat("int64_t{", start, "} + (", begin, ')');
  const std::string end = expressions_.position(loop.end);
  code_.open(concat("for (int64_t ", counter, " = ", begin, "; ", counter, " < ",
                    loop.end.op() == Op::Select ? concat('(', end, ')') : end, "; ",
                    step.empty() ? concat("++", counter) : concat(counter, " += ", step), ')'));
  expressions_.facts().enter(loop);
}

void FunctionWriter::close_loop() {
  expressions_.facts().leave();
  code_.close();
}

std::string FunctionWriter::pointer_declaration(const Array& array, bool is_written) {
  return concat(is_written ? "" : "const ", cpp_name_of(array.type), "* __restrict ",
                file_.identifiers().of_array(array.name));
}

void FunctionWriter::write_store(const Store& store) {
  const std::string element = expressions_.element(store.array, store.indices);
  if (store.update == Update::Add && is_real(store.value.type())) {
    return code_.line(concat(element, " += ", expressions_.value(store.value), ';'));
  }
  Expr value = store.value;
  if (store.update != Update::Assign) {
    const Expr old = Expr::load(store.array, value.type(), store.indices);
    value = store.update == Update::Add ? old + value : max(old, value);
  }
  code_.line(concat(element, " = ", expressions_.value(value), ';'));
}

void FunctionWriter::write_block(const Block& block) {
  if (!block.name.empty()) code_.line("// " + to_identifier(block.name));
  if (block.locals.empty()) return write_body(block.body);
  code_.open("");
  for (const Array& local : block.locals) {
    expressions_.declare(local);
    allocate(local);
  }
  write_body(block.body);
  code_.close();
}

}  // namespace mlc::ir
