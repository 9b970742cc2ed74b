// Programs that users would write, on every back end, against plain C++.

#include <MachineLearningCompiler/Loops.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>

#include "api/fixtures.h"
#include "compiled_source.h"
#include "guarded_buffer.h"
#include "isa/host.h"

namespace mlc::loops {
namespace {

/// What a program reads: A[N, M], B[M, N], and positions[N], which lie in [0, N).
struct Data {
  int64_t n;
  int64_t m;

  static double a_at(int64_t offset) { return small_integer(offset, 1) / 2.0; }
  static double b_at(int64_t offset) { return small_integer(offset, 2) / 4.0; }
  double a(int64_t i, int64_t j) const { return i >= 0 && i < n && j >= 0 && j < m ? a_at(i * m + j) : 0; }
  double b(int64_t j, int64_t i) const { return b_at(j * n + i); }
  int64_t position(int64_t i) const { return (i * 7 + 3) % n; }
};

template <typename Term>
double sum_to(int64_t end, const Term& term) {
  double sum = 0;
  for (int64_t index = 0; index < end; ++index) sum += term(index);
  return sum;
}

/// A nest that computes Y[N, M].
struct Example {
  std::string name;
  LoopNest nest;
  std::function<double(const Data&, int64_t i, int64_t j)> expected;
};

class Examples {
 public:
  std::vector<Example> all() {
    add_normalizations();
    add_products();
    add_neighbourhoods();
    add_ragged_reductions();
    add_statements();
    return examples_;
  }

 private:
  void add(const std::string& name, const Expr& value, decltype(Example::expected) expected) {
    examples_.push_back({name, LoopNest({compute("Y", {i_, j_}, value)}), std::move(expected)});
  }

  void add_normalizations() {
    const auto softmax = [](const Data& d, int64_t i, int64_t j) {
      return std::exp(d.a(i, j)) / sum_to(d.m, [&](int64_t k) { return std::exp(d.a(i, k)); });
    };
    const TensorExpr largest = compute("largest", {i_}, max_over(j_, a_(i_, j_)));
    const TensorExpr weight = compute("weight", {i_, j_}, exp(a_(i_, j_) - largest(i_)));
    const TensorExpr total = compute("total", {i_}, sum_over(j_, weight(i_, j_)));
    add("softmax in stages", weight(i_, j_) / total(i_), softmax);
    const Expr shifted = exp(a_(i_, j_) - max_over(j_, a_(i_, j_)));
    add("softmax in one expression", shifted / sum_over(j_, shifted), softmax);

    const Expr centred = a_(i_, j_) - sum_over(j_, a_(i_, j_)) / m_;
    add("layer norm", centred / sqrt(sum_over(j_, centred * centred) / m_ + 0.1) * b_(j_, 0),
        [](const Data& d, int64_t i, int64_t j) {
          const double mean = sum_to(d.m, [&](int64_t k) { return d.a(i, k); }) / d.m;
          const double variance = sum_to(d.m, [&](int64_t k) { return std::pow(d.a(i, k) - mean, 2); }) / d.m;
          return (d.a(i, j) - mean) / std::sqrt(variance + 0.1) * d.b(j, 0);
        });
    add("column means and a total",
        a_(i_, j_) - sum_over(i_, a_(i_, j_)) / n_ + sum_over({i_, j_}, a_(i_, j_) > 0),
        [](const Data& d, int64_t i, int64_t j) {
          return d.a(i, j) - sum_to(d.n, [&](int64_t k) { return d.a(k, j); }) / d.n +
                 sum_to(d.n * d.m, [](int64_t offset) { return Data::a_at(offset) > 0; });
        });
  }

  void add_products() {
    const Axis k("k", m_), l("l", n_);
    const Expr score = sum_over(k, a_(i_, k) * b_(k, l));
    const auto score_at = [](const Data& d, int64_t i, int64_t column) {
      return sum_to(d.m, [&](int64_t term) { return d.a(i, term) * d.b(term, column); });
    };
    const auto chained = [=](const Data& d, int64_t i, int64_t j) {
      return sum_to(d.n, [&](int64_t row) { return std::tanh(score_at(d, i, row)) * d.a(row, j); });
    };
    const TensorExpr scores = compute("scores", {i_, l}, tanh(score));
    add("two products", sum_over(l, scores(i_, l) * a_(l, j_)), chained);
    add("a product within a product", sum_over(l, tanh(score) * a_(l, j_)), chained);
    add("activations", sigmoid(a_(i_, j_)) * log(1 + abs(b_(j_, i_))) + relu(a_(i_, j_) - 0.25 * (i_ % 3)),
        [](const Data& d, int64_t i, int64_t j) {
          return std::log(1 + std::abs(d.b(j, i))) / (1 + std::exp(-d.a(i, j))) +
                 std::max(d.a(i, j) - 0.25 * (i % 3), 0.0);
        });
  }

  void add_neighbourhoods() {
    const Axis di("di", -1, 2), dj("dj", -1, 2);
    const auto padded = [&](const Expr& i, const Expr& j) {
      return select(i >= 0 && i < n_ && j >= 0 && j < m_, a_(i, j), 0);
    };
    add("padded convolution", sum_over({di, dj}, padded(i_ + di, j_ + dj) * (di * 3 + dj)),
        [](const Data& d, int64_t i, int64_t j) {
          return sum_to(9, [&](int64_t tap) { return d.a(i + tap / 3 - 1, j + tap % 3 - 1) * (tap - 4); });
        });
    add("a condition that guards a load",
        select(j_ > 0 && a_(i_, j_ - 1) > 0, 1.0F, -1.0F) + (j_ + 1 == m_ || a_(i_, j_ + 1) == 0),
        [](const Data& d, int64_t i, int64_t j) {
          return (d.a(i, j - 1) > 0 ? 1 : -1) + (d.a(i, j + 1) == 0);
        });
    add("gather", a_(positions_(i_), j_) + b_(m_ - 1 - j_, positions_(j_ % n_)),
        [](const Data& d, int64_t i, int64_t j) {
          return d.a(d.position(i), j) + d.b(d.m - 1 - j, d.position(j % d.n));
        });
  }

  void add_ragged_reductions() {
    const Axis before("k", j_), some("k", positions_(i_));
    add("exclusive prefix sums", sum_over(before, a_(i_, before)),
        [](const Data& d, int64_t i, int64_t j) { return sum_to(j, [&](int64_t k) { return d.a(i, k); }); });
    add("a bound from data", sum_over(some, a_(some, j_)), [](const Data& d, int64_t i, int64_t j) {
      return sum_to(d.position(i), [&](int64_t k) { return d.a(k, j); });
    });
    add("a guarded reduction", select(i_ > 0, sum_over(j_, a_(i_ - 1, j_)), 0) + a_(i_, j_),
        [](const Data& d, int64_t i, int64_t j) {
          return sum_to(d.m, [&](int64_t k) { return d.a(i - 1, k); }) + d.a(i, j);
        });
  }

  void add_statements() {
    const TensorExpr y = output("Y", Type::Float32, {n_, m_});
    const TensorExpr doubled = compute("doubled", {i_, j_}, 2 * a_(i_, j_));
    const Stmt scan = store(y(i_, j_), doubled(i_, j_) + select(j_ > 0, y(i_, j_ - 1), 0));
    examples_.push_back({"a scan", LoopNest({block("scan", {for_loop(i_, {for_loop(j_, {scan})})})}),
                         [](const Data& d, int64_t i, int64_t j) {
                           return sum_to(j + 1, [&](int64_t k) { return 2 * d.a(i, k); });
                         }});

    const TensorExpr bins = temporary("bins", Type::Float32, {n_});
    const Expr bin = bins(positions_(i_) / 2);
    const Stmt clear = for_loop(i_, {store(bins(i_), 0)});
    const Stmt scatter = for_loop(i_, {if_then(i_ != 1, {store(bin, bin + sum_over(j_, a_(i_, j_)))})});
    examples_.push_back({"a histogram", LoopNest({clear, scatter}, {compute("Y", {i_, j_}, bins(i_))}),
                         [](const Data& d, int64_t i, int64_t) {
                           return sum_to(d.n * d.m, [&](int64_t offset) {
                             return offset / d.m != 1 && d.position(offset / d.m) / 2 == i
                                        ? Data::a_at(offset)
                                        : 0;
                           });
                         }});
  }

  const Expr n_ = symbol("N"), m_ = symbol("M");
  const Axis i_{"i", n_}, j_{"j", m_};
  const TensorExpr a_ = placeholder("A", Type::Float32, {n_, m_});
  const TensorExpr b_ = placeholder("B", Type::Float32, {m_, n_});
  const TensorExpr positions_ = placeholder("positions", Type::Int32, {n_});
  std::vector<Example> examples_;
};

bool takes(const LoopNest& nest, const std::string& input) {
  return nest.to_string().find("input " + input) != std::string::npos;
}

/// The memory of one run of an example.
class Run {
 public:
  Run(const Example& example, const Data& data) : example_(example), data_(data) {
    add<const float>("A", data.n * data.m, Data::a_at);
    add<const float>("B", data.n * data.m, Data::b_at);
    add<const int32_t>("positions", data.n, [&](int64_t i) { return data.position(i); });
    add<float>("Y", data.n * data.m, [](int64_t) { return NAN; });
  }

  Sizes sizes() const { return {{"N", data_.n}, {"M", data_.m}}; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::vector<void*>& pointers() const { return pointers_; }

  /// And then spoils the result, for the next back end.
  void check(const std::string& back_end) const {
    INFO(example_.name, ", ", data_.n, "x", data_.m, ", ", back_end);
    float* y = buffers_.back().as<float>();
    for (int64_t offset = 0; offset < data_.n * data_.m; ++offset) {
      const double expected = example_.expected(data_, offset / data_.m, offset % data_.m);
      if (std::abs(y[offset] - expected) <= 1e-4 * (1 + std::abs(expected))) continue;
      FAIL_CHECK("Y has ", y[offset], " for ", expected, " at ", offset);
      break;
    }
    std::fill_n(y, data_.n * data_.m, NAN);
  }

 private:
  template <typename T, typename Value>
  void add(const std::string& name, int64_t count, const Value& value) {
    if (std::is_const_v<T> && !takes(example_.nest, name)) return;
    auto* elements = buffers_.emplace_back(count * sizeof(T)).template as<std::remove_const_t<T>>();
    for (int64_t offset = 0; offset < count; ++offset) elements[offset] = static_cast<T>(value(offset));
    arguments_.emplace_back(name, static_cast<T*>(elements), count);
    pointers_.push_back(elements);
  }

  const Example& example_;
  Data data_;
  std::deque<GuardedBuffer> buffers_;
  std::vector<Argument> arguments_;
  std::vector<void*> pointers_;
};

constexpr std::array kShapes = {Data{19, 37}, Data{1, 1}, Data{0, 5}, Data{5, 0}};

TEST_CASE("realistic programs give the right values in the evaluator and the JIT") {
  constexpr std::array kTargets = {std::pair(Target::Neon, mlc::Target::Neon),
                                   std::pair(Target::Avx2, mlc::Target::Avx2),
                                   std::pair(Target::Avx512, mlc::Target::Avx512)};
  for (const Example& example : Examples().all()) {
    INFO(example.name);
    REQUIRE(example.nest.error().message == "");
    for (const Data& data : kShapes) {
      const Run run(example, data);
      CHECK_OK(example.nest.evaluate(run.arguments(), run.sizes()));
      run.check("evaluator");
      for (const auto& [target, instructions] : kTargets) {
        if (!host_can_run(instructions)) continue;
        CHECK_OK(example.nest.compile(run.sizes(), CompileOptions().target(target).threads(2))
                     .run(run.arguments()));
        run.check(std::string(name_of(instructions)));
      }
    }
  }
}

TEST_CASE("a stencil whose producer is shared by a block's threads gives the right values as CUDA" *
          doctest::skip(!kCanCompileSource)) {
  const Expr n = symbol("N"), m = symbol("M");
  const Axis i("i", n), j("j", m);
  const TensorExpr t = compute("T", {i, j}, 2 * placeholder("A", Type::Float32, {n, m})(i, j));
  Example example{"stencil", LoopNest({compute("Y", {i, j}, t(i, j) - t(i, min(j + 1, m - 1)))}),
                  [](const Data& d, int64_t row, int64_t column) {
                    return 2 * (d.a(row, column) - d.a(row, std::min(column + 1, d.m - 1)));
                  }};
  CHECK_OK(example.nest.schedule(
      "Y: split(j, 8, jo, ji); bind(i, blockIdx.y); bind(jo, blockIdx.x); bind(ji, threadIdx.x)\n"
      "T: compute_at(Y, jo); bind(j, threadIdx.x)"));
  const Source source = example.nest.cuda_source();
  CHECK_MENTIONS(source.text + source.error.message, "__shared__ float T[9];");
  SourceBatch batch;
  const int number = batch.add(source.text, 2, {"M", "N"});
  for (const Data& data : kShapes) {
    const Run run(example, data);
    batch.run(number, run.pointers(), run.sizes());
    run.check("CUDA");
  }
}

TEST_CASE("realistic programs give the right values as C++ and CUDA source" *
          doctest::skip(!kCanCompileSource)) {
  const std::vector<Example> examples = Examples().all();
  SourceBatch batch;
  std::vector<std::pair<const Example*, int>> entries;
  for (const Example& example : examples) {
    INFO(example.name);
    LoopNest bound = example.nest;
    CHECK_OK(bound.bind(example.name == "a scan" ? "scan" : "Y", "i", GpuIndex::BlockX));
    for (const Source& source : {example.nest.cpp_source(), bound.cuda_source()}) {
      REQUIRE(source.error.message == "");
      entries.emplace_back(&example, batch.add(source.text, Run(example, {}).pointers().size(), {"M", "N"}));
    }
  }
  for (const auto& [example, number] : entries) {
    for (const Data& data : kShapes) {
      const Run run(*example, data);
      batch.run(number, run.pointers(), run.sizes());
      run.check(number % 2 == 0 ? "C++" : "CUDA");
    }
  }
}

}  // namespace
}  // namespace mlc::loops
