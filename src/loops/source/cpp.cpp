#include <algorithm>

#include "loops/source/function_writer.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

constexpr int64_t kMostElementsOnStack = 2048;
constexpr int64_t kMostUnrolled = 1024;

/// Whether each pass writes elements of its own, rather than update one that all share.
bool has_independent_passes(const For& loop) {
  return !loop.is_reduction && std::ranges::all_of(statements_in<Store>(loop.body), [&](const Store* store) {
    return variables_in(store->indices).contains(loop.variable);
  });
}

/// The store of a loop that does nothing but add reals to one element.
const Store* plain_sum_of(const For& loop) {
  const Store* store = loop.body.size() == 1 ? loop.body[0].as<Store>() : nullptr;
  const bool is_sum = store && store->update == Update::Add && is_real(store->value.type()) &&
                      updates_in_place(*store, loop.variable) &&
                      !arrays_read(loop.body).contains(store->array);
  return is_sum ? store : nullptr;
}

/// Whether the passes differ in length, as the rows of a triangle do.
bool has_uneven_passes(const For& loop) {
  return std::ranges::any_of(statements_in<For>(loop.body),
                             [&](const For* inner) { return is_bounded_by(*inner, loop.variable); });
}

class CppWriter : FunctionWriter {
 public:
  using FunctionWriter::FunctionWriter;

  std::string write_function(const Body& body, const std::string& name) {
    open_function("void", name);
    write_body(body);
    code().close();
    return code().text();
  }

 private:
  /// OpenMP allows no threads within vector lanes, and threads within threads gain nothing.
  enum class Level : uint8_t { Sequential, InThreads, InLanes };

  void allocate(const Array& array) override {
    const Expr count = expressions().element_count(array);
    const std::string_view type = cpp_name_of(array.type);
    const std::string& name = file().identifiers().of_array(array.name);
    if (count.as_integer() && count.integer() <= kMostElementsOnStack) {
      return code().line(concat(type, ' ', name, '[', std::max<int64_t>(count.integer(), 1), "];"));
    }
    const std::string owner = file().identifiers().fresh(name + "_memory");
    code().line(concat("const ", file().helper("Memory"), '<', type, "> ", owner, "(new ", type, '[',
                       expressions().position(count), "]);"));
    code().line(concat(pointer_declaration(array, true), " = ", owner, ".get();"));
  }

  void write_loop(const For& loop) override {
    const Level outer_level = level_;
    if (loop.kind == LoopKind::Vectorized && level_ != Level::InLanes) {
      if (const Store* sum = plain_sum_of(loop)) return write_vector_sum(loop, *sum);
      if (has_independent_passes(loop)) {
        code().line("#pragma omp simd");
        level_ = Level::InLanes;
      }
    } else if (loop.kind == LoopKind::Parallel && level_ == Level::Sequential && !loop.is_reduction) {
      code().line(concat("#pragma omp parallel for", has_uneven_passes(loop) ? " schedule(dynamic)" : ""));
      level_ = Level::InThreads;
    } else if (loop.kind == LoopKind::Unrolled && loop.end.as_integer()) {
      code().line(concat("#pragma GCC unroll ", std::clamp<int64_t>(most_passes(loop), 1, kMostUnrolled)));
    }
    FunctionWriter::write_loop(loop);
    level_ = outer_level;
  }

  /// OpenMP splits a sum over lanes only if it goes into a variable.
  void write_vector_sum(const For& loop, const Store& store) {
    if (sum_.empty()) sum_ = file().identifiers().fresh("sum");
    const Expr has_passes = is_less(loop.begin, loop.end);
    code().open(has_passes.as_integer() == 1 ? "" : concat("if (", expressions().position(has_passes), ')'));
    code().line(concat(cpp_name_of(store.value.type()), ' ', sum_, " = 0;"));
    code().line(concat("#pragma omp simd reduction(+ : ", sum_, ')'));
    open_loop(loop);
    code().line(concat(sum_, " += ", expressions().value(store.value), ';'));
    close_loop();
    code().line(concat(expressions().element(store.array, store.indices), " += ", sum_, ';'));
    code().close();
  }

  Level level_ = Level::Sequential;
  std::string sum_;
};

}  // namespace

std::string emit_cpp(const Program& program, const SourceOptions& options) {
  return write_whole_file(Language::Cpp, program, options,
                          [](SourceFile& file, const Program& ready, const std::string& name) {
                            return CppWriter(file, ready).write_function(ready.body, name);
                          });
}

}  // namespace mlc::ir
