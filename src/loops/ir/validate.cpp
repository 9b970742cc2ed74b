#include "loops/ir/validate.h"

#include <algorithm>
#include <utility>

#include "loops/ir/print.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

class Validator {
 public:
  void check(const Program& program) {
    for (const std::string& symbol : program.symbols) define_variable(symbol);
    for (const Array& array : program.arrays) declare(array);
    check(program.body, 0);
  }

 private:
  void define_variable(const std::string& name) {
    if (name.empty()) refuse(Cause::InvalidProgram, "a loop or a size has no name");
    if (!variables_.insert(name).second) {
      refuse(Cause::InvalidProgram, concat("'", name, "' is already the name of a size or of an outer loop"));
    }
  }

  void declare(const Array& array) {
    const std::string outer_subject = std::exchange(subject_, array.name);
    if (array.name.empty()) refuse(Cause::InvalidProgram, "a tensor has no name");
    if (arrays_.contains(array.name)) refuse(Cause::InvalidProgram, "two tensors have this name");
    if (array.type == Type::Bool) refuse(Cause::WrongType, "a tensor cannot hold bool; cast it to a number");
    if (array.shape.size() > kMaxRank) {
      refuse(Cause::LimitExceeded, concat("a tensor has at most ", kMaxRank, " axes"));
    }
    for (const Expr& extent : array.shape) {
      check(extent, Type::Int64, "the extent");
      if (contains(extent, Op::Load)) {
        refuse(Cause::InvalidProgram, concat("the extent ", excerpt_of(extent), " reads a tensor"));
      }
    }
    if (std::ranges::all_of(array.shape, [](const Expr& extent) { return extent.op() == Op::Constant; })) {
      constant_shape(array);
    }
    arrays_[array.name] = &array;
    subject_ = outer_subject;
  }

  void check(const Body& body, int nesting) {
    if (nesting > kMaxNesting) {
      refuse(Cause::LimitExceeded, concat("statements nest at most ", kMaxNesting, " deep"));
    }
    const std::string outer_subject = subject_;
    for (const Stmt& stmt : body) {
      if (const auto* loop = stmt.as<For>()) check_loop(*loop, nesting);
      if (const auto* block = stmt.as<Block>()) check_block(*block, nesting);
      if (const auto* store = stmt.as<Store>()) check_store(*store);
      if (const auto* branch = stmt.as<If>()) {
        check(branch->condition, Type::Bool, "the condition");
        check(branch->body, nesting + 1);
      }
      subject_ = outer_subject;
    }
  }

  void check_loop(const For& loop, int nesting) {
    check(loop.begin, Type::Int64, "the loop bound");
    check(loop.end, Type::Int64, "the loop bound");
    define_variable(loop.variable);
    check(loop.body, nesting + 1);
    variables_.erase(loop.variable);

    for (const std::string& array : arrays_read({If{loop.end}})) {
      if (!arrays_written(loop.body).contains(array)) continue;
      refuse(Cause::InvalidProgram,
             concat("loop '", loop.variable, "' writes '", array, "', from which it takes its end"));
    }
  }

  void check_block(const Block& block, int nesting) {
    if (!block.name.empty()) subject_ = block.name;
    for (const Array& local : block.locals) declare(local);
    check(block.body, nesting + 1);
    for (const Array& local : block.locals) arrays_.erase(local.name);
  }

  void check_store(const Store& store) {
    subject_ = store.array;
    const Array& array = check_access(store.array, store.indices);
    if (array.role == Array::Role::Input) refuse(Cause::InvalidProgram, "an input cannot be stored to");
    for (const Expr& index : store.indices) check(index, Type::Int64, "the index");
    check(store.value, array.type, "the value");
    if (store.initial) check(*store.initial, array.type, "the initial value");
  }

  const Array& check_access(const std::string& name, const std::vector<Expr>& indices) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) refuse(Cause::UnknownName, concat("there is no tensor '", name, "'"));
    const Array& array = *found->second;
    if (indices.size() != array.shape.size()) {
      refuse(Cause::WrongShape, concat("'", name, "' has rank ", array.shape.size(), ", but is given ",
                                       indices.size(), indices.size() == 1 ? " index" : " indices"));
    }
    return array;
  }

  void check(const Expr& expr, Type type, std::string_view role) const {
    check_type(expr, type, role);
    ir::visit(expr, [&](const Expr& node) {
      if (node.op() == Op::Variable && !variables_.contains(node.name())) {
        refuse(Cause::UnknownName,
               concat("'", node.name(), "' is neither a size nor a loop around this place"));
      }
      if (node.op() != Op::Load) return;
      check_type(node, check_access(node.name(), node.operands()).type, "the element");
      for (const Expr& index : node.operands()) check_type(index, Type::Int64, "the index");
    });
  }

  void check_type(const Expr& expr, Type type, std::string_view role) const {
    if (expr.type() == type) return;
    refuse(Cause::WrongType, concat(role, ' ', excerpt_of(expr), " is ", name_of(expr.type()),
                                    ", but must be ", name_of(type)));
  }

  [[noreturn]] void refuse(Cause cause, const std::string& fault) const {
    throw Failure(cause, subject_.empty() ? fault : concat("in '", subject_, "': ", fault));
  }

  std::set<std::string> variables_;
  std::map<std::string, const Array*> arrays_;
  /// The tensor that is being declared or computed.
  std::string subject_;
};

}  // namespace

void validate(const Program& program) { Validator().check(program); }

}  // namespace mlc::ir
