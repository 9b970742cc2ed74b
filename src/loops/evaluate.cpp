#include "loops/evaluate.h"

#include <cstring>
#include <deque>

#include "loops/ir/scalar.h"
#include "support/buffer.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// The elements of one array while a program runs.
class Storage {
 public:
  Storage(const Array& array, void* data)
      : name_(array.name), type_(array.type), is_temporary_(data == nullptr), data_(data) {}

  /// Gives a temporary its elements. They are NaN or -1, so that reading one too early shows.
  void set_shape(Shape shape) {
    shape_ = std::move(shape);
    for (int64_t& extent : shape_) extent = std::max<int64_t>(extent, 0);
    const int64_t bytes = is_temporary_ ? element_count(shape_) * bytes_of(type_) : 0;
    if (bytes > owned_.size()) owned_ = Buffer(bytes);
    if (bytes > 0) data_ = std::memset(owned_.data(), 0xff, bytes);
  }

  int64_t offset_of(const Shape& indices) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if (indices[axis] < 0 || indices[axis] >= shape_[axis]) {
        throw Failure(Cause::OutOfBounds, concat(name_, '[', join(indices, ", "), "] lies outside '", name_,
                                                 "', whose shape is ", format_shape(shape_)));
      }
      offset = offset * shape_[axis] + indices[axis];
    }
    return offset;
  }

  Scalar read(int64_t offset) const {
    if (type_ == Type::Int32) return {.integer = at<int32_t>(offset)};
    if (type_ == Type::Int64) return {.integer = at<int64_t>(offset)};
    return {.real = type_ == Type::Float32 ? at<float>(offset) : at<double>(offset)};
  }

  void write(int64_t offset, Update update, Scalar value) const {
    if (update != Update::Assign)
      value = calculate(update == Update::Add ? Op::Add : Op::Max, type_, read(offset), value);
    if (type_ == Type::Int32) at<int32_t>(offset) = static_cast<int32_t>(value.integer);
    if (type_ == Type::Int64) at<int64_t>(offset) = value.integer;
    if (type_ == Type::Float32) at<float>(offset) = static_cast<float>(value.real);
    if (type_ == Type::Float64) at<double>(offset) = value.real;
  }

 private:
  template <typename Element>
  Element& at(int64_t offset) const {
    return static_cast<Element*>(data_)[offset];
  }

  std::string name_;
  Type type_;
  Shape shape_;
  bool is_temporary_;
  void* data_;
  Buffer owned_;
};

/// Turns statements into closures, in which every name has become a pointer.
class Evaluator {
 public:
  using Value = std::function<Scalar()>;
  using Action = std::function<void()>;

  Storage& declare(const Array& array, void* data) {
    return *(arrays_[array.name] = &storage_.emplace_back(array, data));
  }

  Action prepare(const Body& body) {
    std::vector<Action> actions;
    for (const Stmt& stmt : body) {
      actions.push_back(std::visit([this](const auto& kind) { return prepare(kind); },
                                   static_cast<const Stmt::variant&>(stmt)));
    }
    return [actions = std::move(actions)] {
      for (const Action& action : actions) action();
    };
  }

 private:
  Action prepare(const For& loop) {
    int64_t* counter = variables_[loop.variable] = &counters_.emplace_back();
    return [counter, begin = prepare(loop.begin), end = prepare(loop.end), body = prepare(loop.body)] {
      const int64_t limit = end().integer;
      for (*counter = begin().integer; *counter < limit; ++*counter) body();
    };
  }

  Action prepare(const If& branch) {
    return [condition = prepare(branch.condition), body = prepare(branch.body)] {
      if (condition().integer != 0) body();
    };
  }

  Action prepare(const Block& block) {
    std::vector<Action> allocations;
    for (const Array& local : block.locals) {
      allocations.emplace_back(
          [&storage = declare(local, nullptr), shape = prepare(local.shape)] { storage.set_shape(shape()); });
    }
    return [allocations = std::move(allocations), body = prepare(block.body)] {
      for (const Action& allocate : allocations) allocate();
      body();
    };
  }

  Action prepare(const Store& store) {
    return [&array = *arrays_.at(store.array), indices = prepare(store.indices), value = prepare(store.value),
            update = store.update] {
      const Scalar result = value();
      array.write(array.offset_of(indices()), update, result);
    };
  }

  std::function<const Shape&()> prepare(const std::vector<Expr>& list) {
    std::vector<Value> items;
    for (const Expr& item : list) items.push_back(prepare(item));
    return [items = std::move(items), numbers = Shape(list.size())]() mutable -> const Shape& {
      for (size_t item = 0; item < items.size(); ++item) numbers[item] = items[item]().integer;
      return numbers;
    };
  }

  Value prepare(const Expr& expr) {
    switch (expr.op()) {
      case Op::Constant:
        return [value = Scalar{expr.integer(), expr.real()}] { return value; };
      case Op::Variable:
        return [&counter = *variables_.at(expr.name())] { return Scalar{counter}; };
      case Op::Load:
        return [&array = *arrays_.at(expr.name()), indices = prepare(expr.operands())] {
          return array.read(array.offset_of(indices()));
        };
      case Op::Cast:
        return [value = prepare(expr[0]), from = expr[0].type(), to = expr.type()] {
          return convert(value(), from, to);
        };
      case Op::Select:
        return [condition = prepare(expr[0]), then = prepare(expr[1]), otherwise = prepare(expr[2])] {
          return condition().integer != 0 ? then() : otherwise();
        };
      default:
        return [op = expr.op(), type = expr[0].type(), left = prepare(expr[0]),
                right = expr.operands().size() == 2 ? prepare(expr[1]) : nullptr] {
          return calculate(op, type, left(), right ? right() : Scalar());
        };
    }
  }

  std::deque<Storage> storage_;
  std::deque<int64_t> counters_;
  std::map<std::string, Storage*> arrays_;
  std::map<std::string, int64_t*> variables_;
};

}  // namespace

void evaluate(const Program& program, std::span<void* const> arguments) {
  ensure(program.symbols.empty(), "the symbols are bound before a program is evaluated");
  ensure(arguments.size() == arguments_of(program).size(), "each input and output has an argument");
  Evaluator evaluator;
  auto argument = arguments.begin();
  for (const Array& array : program.arrays) {
    const bool is_temporary = array.role == Array::Role::Temporary;
    evaluator.declare(array, is_temporary ? nullptr : *argument++).set_shape(constant_shape(array));
  }
  evaluator.prepare(separate_initial_values(program).body)();
}

}  // namespace mlc::ir
