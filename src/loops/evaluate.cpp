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
      : name_(array.name), type_(array.type), data_(static_cast<std::byte*>(data)) {}

  Type type() const { return type_; }
  void set_shape(Shape shape) { shape_ = std::move(shape); }

  /// Gives a temporary its elements. They are NaN or -1, so that reading one too early shows.
  void allocate() {
    const int64_t bytes = element_count(shape_) * bytes_of(type_);
    if (bytes == 0) return;
    if (bytes > owned_.size()) owned_ = Buffer(bytes);
    data_ = owned_.data();
    std::memset(data_, 0xff, bytes);
  }

  std::byte* locate(const Shape& indices) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if (indices[axis] < 0 || indices[axis] >= shape_[axis]) {
        throw Failure(Cause::OutOfBounds, concat(name_, '[', join(indices, ", "), "] lies outside '", name_,
                                                 "', whose shape is ", format_shape(shape_)));
      }
      offset = offset * shape_[axis] + indices[axis];
    }
    return data_ + offset * bytes_of(type_);
  }

  Scalar read(const std::byte* element) const {
    if (type_ == Type::Int32) return {.integer = read_as<int32_t>(element)};
    if (type_ == Type::Int64) return {.integer = read_as<int64_t>(element)};
    return {.real = type_ == Type::Float32 ? read_as<float>(element) : read_as<double>(element)};
  }

  void write(std::byte* element, Scalar value) const {
    if (type_ == Type::Int32) return write_as(element, static_cast<int32_t>(value.integer));
    if (type_ == Type::Int64) return write_as(element, value.integer);
    if (type_ == Type::Float32) return write_as(element, static_cast<float>(value.real));
    write_as(element, value.real);
  }

 private:
  template <typename Element>
  static Element read_as(const std::byte* element) {
    Element value;
    std::memcpy(&value, element, sizeof value);
    return value;
  }

  template <typename Element>
  static void write_as(std::byte* element, Element value) {
    std::memcpy(element, &value, sizeof value);
  }

  std::string name_;
  Type type_;
  Shape shape_;
  std::byte* data_;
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
    const auto outer_arrays = arrays_;
    std::vector<Action> allocations;
    for (const Array& local : block.locals) {
      allocations.emplace_back([&storage = declare(local, nullptr), shape = prepare(local.shape)] {
        Shape extents = shape();
        for (int64_t& extent : extents) extent = std::max<int64_t>(extent, 0);
        storage.set_shape(std::move(extents));
        storage.allocate();
      });
    }
    Action body = prepare(block.body);
    arrays_ = outer_arrays;
    return [allocations = std::move(allocations), body = std::move(body)] {
      for (const Action& allocate : allocations) allocate();
      body();
    };
  }

  Action prepare(const Store& store) {
    return [&array = find(arrays_, store.array), indices = prepare(store.indices),
            value = prepare(store.value), update = store.update] {
      Scalar result = value();
      std::byte* element = array.locate(indices());
      if (update != Update::Assign) {
        result =
            calculate(update == Update::Add ? Op::Add : Op::Max, array.type(), array.read(element), result);
      }
      array.write(element, result);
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
        return [&counter = find(variables_, expr.name())] { return Scalar{counter}; };
      case Op::Load:
        return [&array = find(arrays_, expr.name()), indices = prepare(expr.operands())] {
          return array.read(array.locate(indices()));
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

  template <typename Named>
  static Named& find(const std::map<std::string, Named*>& scope, const std::string& name) {
    const auto found = scope.find(name);
    if (found == scope.end()) throw Failure(Cause::UnknownName, concat("'", name, "' is not defined"));
    return *found->second;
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
    Storage& storage = evaluator.declare(array, is_temporary ? nullptr : *argument++);
    storage.set_shape(constant_shape(array));
    if (is_temporary) storage.allocate();
  }
  evaluator.prepare(separate_initial_values(program).body)();
}

}  // namespace mlc::ir
