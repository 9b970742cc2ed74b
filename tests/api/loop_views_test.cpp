#include <MachineLearningCompiler/Loops.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "api/fixtures.h"
#include "guarded_buffer.h"
#include "seeds.h"
#include "support/random.h"
#include "targets.h"

namespace mlc::loops {
namespace {

constexpr float kGap = -0.0F;

/// A matrix with its axes in either order and direction, and with gaps. It ends at a guard page.
class ScatteredMatrix {
 public:
  ScatteredMatrix(Random& random, int64_t rows, int64_t columns, bool may_repeat)
      : view_(nullptr, {rows, columns}, {0, 0}) {
    int64_t first = 0;
    const size_t fastest = random.below(2);
    for (const size_t axis : {fastest, 1 - fastest}) {
      if (may_repeat && random.below(8) == 0) continue;
      const int64_t stride = count_ + (random.below(3) == 0 ? random.below(4) : 0);
      const bool is_reversed = random.below(5) == 0;
      view_.strides[axis] = is_reversed ? -stride : stride;
      if (is_reversed) first += stride * (view_.shape[axis] - 1);
      count_ += stride * (view_.shape[axis] - 1);
    }
    float* memory = buffer_.emplace(count_ * sizeof(float)).as<float>();
    std::fill_n(memory, count_, kGap);
    view_.data = memory + first;
    for (int64_t place = 0; place < rows * columns; ++place)
      at(place) = static_cast<float>(1 + random.below(7));
  }

  const View<float>& view() const { return view_; }

  std::vector<float> row_major() const {
    std::vector<float> elements(view_.shape[0] * view_.shape[1]);
    for (int64_t place = 0; float& element : elements) element = at(place++);
    return elements;
  }

  /// Even adding 0 to one would show, in its sign.
  bool has_untouched_gaps() const {
    const auto is_gap = [](float number) { return number == 0 && std::signbit(number); };
    return std::count_if(buffer_->as<float>(), buffer_->as<float>() + count_, is_gap) ==
           count_ - view_.shape[0] * view_.shape[1];
  }

 private:
  float& at(int64_t place) const {
    return view_.data[place / view_.shape[1] * view_.strides[0] + place % view_.shape[1] * view_.strides[1]];
  }

  View<float> view_;
  int64_t count_ = 1;
  std::optional<GuardedBuffer> buffer_;
};

TEST_CASE("views of any strides give the results of row-major arguments, and their gaps stay as they are") {
  for (const int seed : seeds(72 / kSampling)) {
    CAPTURE(seed);
    Random random(seed);
    const int kind = seed % 6;
    const bool is_long_sum = kind == 3;
    const int64_t rows = 1 + random.below(is_long_sum ? 3 : 50),
                  columns = 1 + random.below(is_long_sum ? 3 : 50);
    const int64_t depth = is_long_sum ? 30'000 : 1 + random.below(40);
    const TensorExpr a = placeholder("A", Type::Float32, {rows, depth}),
                     b = placeholder("B", Type::Float32, {depth, columns});
    const Axis i("i", rows), j("j", columns), k("k", depth);
    const Expr product = sum_over(k, a(i, k) * b(k, j));
    const Expr looked_up = a(i, cast(Type::Int64, b(0, j)) % depth);
    const std::vector<Expr> values = {
        a(i, 0) * 2 + b(depth - 1, j),  product,   relu(product - 3) + 1,
        sum_over(k, a(i, k) + b(k, j)), looked_up, max_over(k, a(i, k)) + b(0, j)};
    LoopNest nest({compute("Y", {i, j}, values[kind])});
    const CompileOptions options = CompileOptions().threads(1 + random.below(2));
    if (random.below(4) == 0) CHECK_OK(nest.schedule("Y: split(j, 8, jo, ji); vectorize(ji)"));
    if (random.below(4) == 0) CHECK_OK(nest.schedule_automatically({}, options));
    const CompiledNest code = nest.compile({}, options);

    for (const bool is_evaluated : {false, false, true}) {
      const ScatteredMatrix left(random, rows, depth, true), right(random, depth, columns, true),
          result(random, rows, columns, false);
      std::vector<float> expected(rows * columns);
      CHECK_OK(nest.evaluate({{"A", left.row_major()}, {"B", right.row_major()}, {"Y", expected}}));
      const std::vector<Argument> views = {
          {"A", View<const float>(left.view())}, {"B", right.view()}, {"Y", result.view()}};
      CHECK_OK(is_evaluated ? nest.evaluate(views) : code.run(views));
      CHECK(result.row_major() == expected);
      CHECK(result.has_untouched_gaps());
    }
  }
}

/// Y = A + 1 and Z = A + 2.
LoopNest two_outputs() {
  const Axis i("i", 2), j("j", 2);
  const TensorExpr a = placeholder("A", Type::Int32, {2, 2});
  return LoopNest({compute("Y", {i, j}, a(i, j) + 1), compute("Z", {i, j}, a(i, j) + 2)});
}

TEST_CASE("outputs may interleave, and a view of an input may overlap them") {
  const LoopNest nest = two_outputs();
  for (const bool is_evaluated : {false, true}) {
    std::vector<int32_t> memory = {10, 20, 0, 0, 30, 40, 0, 0};
    const std::vector<Argument> views = {{"A", View(memory.data(), {2, 2}, {1, 4})},
                                         {"Y", View(memory.data(), {2, 2}, {4, 1})},
                                         {"Z", View(memory.data() + 3, {2, 2}, {4, -1})}};
    CHECK_OK(is_evaluated ? nest.evaluate(views) : nest.compile().run(views));
    CHECK(memory == std::vector<int32_t>{11, 31, 32, 12, 21, 41, 42, 22});
  }
}

TEST_CASE("a view that does not fit is refused") {
  const CompiledNest code = two_outputs().compile();
  std::vector<int32_t> a(4), memory(16);
  const auto run_with = [&](const View<int32_t>& z) {
    return code.run({{"A", a}, {"Y", View(memory.data(), {2, 2}, {4, 1})}, {"Z", z}});
  };
  int32_t* free = memory.data() + 8;
  CHECK_OK(run_with({free, {2, 2}}));
  CHECK_REFUSED(run_with({free, {4}}), ExecuteWrongDimension, "its view has 4");
  CHECK_REFUSED(run_with({free, {2, 2}, {1}}), ExecuteWrongDimension, "its view has 1 stride");
  CHECK_REFUSED(run_with({free, {2, 2}, {1, 1}}), InvalidArgument, "may let elements overlap");
  CHECK_REFUSED(run_with({free, {2, 2}, {INT64_MIN, 1}}), LimitExceeded, "too large");
  CHECK_REFUSED(run_with({nullptr, {2, 2}, {1, 2}}), InvalidArgument, "null data");
  CHECK_REFUSED(run_with({memory.data() + 1, {2, 2}, {4, 1}}), InvalidArgument, "overlap");
}

TEST_CASE("threads may run one nest on more layouts than it keeps") {
  const Axis i("i", 2);
  const CompiledNest code = LoopNest({compute("Y", {i}, placeholder("A", Type::Int64, {2})(i))}).compile();
  std::vector<int64_t> numbers(80);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto run_all = [&] {
    for (int64_t stride = 0; stride < std::ssize(numbers); ++stride) {
      std::vector<int64_t> y(2);
      CHECK_OK(code.run({{"A", View(numbers.data(), {2}, {stride})}, {"Y", y}}));
      CHECK(y[1] == stride);
    }
  };
  std::thread other(run_all);
  run_all();
  other.join();
}

}  // namespace
}  // namespace mlc::loops
