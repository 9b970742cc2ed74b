#pragma once

#include <string>
#include <vector>

#include "loops/source/expression_writer.h"

namespace mlc::ir {

/// Writes the statements of a program as they run in one thread. C++ and CUDA each add their parallel loops
/// and their kinds of memory.
class FunctionWriter {
 public:
  /// The program has no initial values, and outlives the writer.
  FunctionWriter(SourceFile& file, const Program& program)
      : file_(file), program_(program), expressions_(file, program) {}
  virtual ~FunctionWriter() = default;

 protected:
  /// Declares an array that the function owns.
  virtual void allocate(const Array& array) = 0;
  virtual void write(const Stmt& stmt);
  virtual void write_loop(const For& loop);

  void write_body(const Body& body);
  /// The heading of the program's function, and its temporaries.
  void open_function(std::string_view result_type, const std::string& name);
  /// A loop that counts up by one, unless `start` and `step` say otherwise.
  void open_loop(const For& loop, std::string_view start = "", std::string_view step = "");
  void close_loop();

  /// "const float* __restrict A".
  std::string pointer_declaration(const Array& array, bool is_written);
  /// An upper bound on the passes of a loop that is about to be opened.
  int64_t most_passes(const For& loop) {
    return greatest_distance(loop.begin, loop.end, expressions_.facts().ranges());
  }

  const Program& program() const { return program_; }
  SourceFile& file() { return file_; }
  ExpressionWriter& expressions() { return expressions_; }
  Code& code() { return code_; }

 private:
  void write_store(const Store& store);
  void write_block(const Block& block);

  SourceFile& file_;
  const Program& program_;
  ExpressionWriter expressions_;
  Code code_;
};

/// The sizes and loop variables that occur in the statements, or in the shapes of the arrays that they touch.
std::set<std::string> variables_used(const Body& body, const std::vector<Array>& arrays);

/// "heading(a, b)", with a line for each item if they are many.
std::string with_parameters(std::string_view heading, const std::vector<std::string>& items);

}  // namespace mlc::ir
