#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <string>
#include <vector>

#include "einsum/expression.h"
#include "reference/random_fill.h"
#include "reference/random_inputs.h"
#include "support/buffer.h"
#include "support/dtype_dispatch.h"
#include "support/text.h"

namespace mlc {

/// A product of matrices of any types, on default random data. Plain loops take the place of the engine.
class MatrixChain {
 public:
  using Complex = std::complex<double>;

  /// Input n has `extents[n]` rows and `extents[n + 1]` columns.
  MatrixChain(DType result, const std::vector<DType>& operands, const Shape& extents, Touches touches = {})
      : evaluation{.dtype = result, .touches = touches, .is_random = true} {
    std::string text;
    for (size_t input = 0; input < operands.size(); ++input) {
      text += concat(input == 0 ? "[" : ",[", input, ",", input + 1, "]");
      const Shape shape = {extents[input], extents[input + 1]};
      inputs_.push_back(allocate(shape, operands[input]));
      evaluation.inputs.push_back({.data = inputs_.back(), .shape = shape, .dtype = operands[input]});
      if (input > 0) evaluation.order.emplace_back(0, input);
    }
    expression_ = parse_expression(concat(text, "->[0,", operands.size(), "]"));
    const Shape shape = {extents.front(), extents.back()};
    evaluation.output = {output_ = allocate(shape, result), shape};
    evaluation.prior_output = prior_ = allocate(shape, result);
    fill_uniform(prior_, element_count(shape), result, 99);
    draw_inputs(expression_, evaluation, inputs_, {});
  }

  template <typename Element>
  std::span<Element> input(size_t number) const {
    return elements_of<Element>(inputs_[number], evaluation.inputs[number]);
  }
  template <typename Element>
  std::span<Element> prior() const {
    return elements_of<Element>(prior_, evaluation.output);
  }
  template <typename Element>
  std::span<Element> output() const {
    return elements_of<Element>(output_, evaluation.output);
  }

  MatrixChain& run() {
    std::copy_n(prior_, element_count(evaluation.output.shape) * element_bytes(evaluation.dtype), output_);
    execute(std::vector<const void*>(inputs_.begin(), inputs_.end()), output_);
    return *this;
  }

  /// Without stand-ins.
  CheckResult judge(const CheckOptions& options = {}) const {
    return check_against_reference(expression_, evaluation, options);
  }

  CheckResult check() const {
    return check_einsum(expression_, evaluation, {std::bind_front(&MatrixChain::execute, this)});
  }

  Evaluation evaluation;
  /// Faults of a real result: what happens to a sum after each term, and to an element before it is stored.
  std::function<double(double)> spoil_sum, spoil_result;

 private:
  std::byte* allocate(const Shape& shape, DType dtype) {
    return buffers_.emplace_back(element_count(shape) * element_bytes(dtype)).data();
  }

  template <typename Element>
  static std::span<Element> elements_of(void* data, const TensorView& view) {
    return {static_cast<Element*>(data), static_cast<size_t>(element_count(view.shape))};
  }

  template <typename Number>
  static std::vector<Number> load(const void* data, const TensorView& view, DType dtype) {
    std::vector<Number> numbers;
    with_element_type(dtype, [&]<typename Element>(Element) {
      for (const Element element : std::span(static_cast<const Element*>(data), element_count(view.shape))) {
        if constexpr (std::is_integral_v<Number>) {
          if constexpr (std::is_integral_v<Element>) numbers.push_back(static_cast<Number>(element));
        } else if constexpr (is_complex(kDTypeOf<Element>)) {
          numbers.emplace_back(view.is_conjugated ? std::conj(element) : element);
        } else {
          numbers.emplace_back(static_cast<double>(element));
        }
      }
    });
    return numbers;
  }

  template <typename Number>
  std::vector<Number> product_of(std::span<const void* const> inputs) const {
    const std::vector<TensorView>& views = evaluation.inputs;
    std::vector<Number> left = load<Number>(inputs[0], views[0], *views[0].dtype);
    for (size_t input = 1; input < inputs.size(); ++input) {
      const std::vector<Number> right = load<Number>(inputs[input], views[input], *views[input].dtype);
      const int64_t depth = views[input].shape[0];
      const int64_t columns = views[input].shape[1];
      std::vector<Number> sums(views[0].shape[0] * columns);
      for (int64_t index = 0; index < std::ssize(sums); ++index) {
        for (int64_t k = 0; k < depth; ++k) {
          sums[index] += left[index / columns * depth + k] * right[k * columns + index % columns];
          if constexpr (!std::is_integral_v<Number>) {
            if (spoil_sum) sums[index] = spoil_sum(sums[index].real());
          }
        }
      }
      left = sums;
    }
    return left;
  }

  template <typename Integer>
  void execute_integers(std::span<const void* const> inputs, std::span<Integer> out) const {
    const auto touched = [](Touch touch, uint64_t number) -> Integer {
      const auto wrapped = static_cast<Integer>(number);
      return touch == Touch::Zero || (touch == Touch::Relu && wrapped < 0) ? 0 : wrapped;
    };
    const auto whole = [](Factor factor) -> uint64_t { return static_cast<int64_t>(factor.value().real()); };
    const auto& [first, last, alpha, beta] = evaluation.touches;
    const std::vector<uint64_t> sums = product_of<uint64_t>(inputs);
    for (size_t index = 0; index < out.size(); ++index)
      out[index] = touched(last, touched(first, whole(beta) * out[index]) + whole(alpha) * sums[index]);
  }

  template <typename Element>
  void execute_floating(std::span<const void* const> inputs, std::span<Element> out) const {
    const auto touched = [](Touch touch, Complex number) {
      return touch == Touch::Zero || (touch == Touch::Relu && number.real() < 0) ? 0 : number;
    };
    const auto& [first, last, alpha, beta] = evaluation.touches;
    const std::vector<Complex> sums = product_of<Complex>(inputs);
    const std::vector<Complex> held = load<Complex>(out.data(), evaluation.output, evaluation.dtype);
    for (size_t index = 0; index < out.size(); ++index) {
      const Complex before = beta.value() == 0.0 ? 0 : touched(first, beta.value() * held[index]);
      const Complex total = touched(last, before + alpha.value() * sums[index]);
      if constexpr (is_complex(kDTypeOf<Element>)) {
        out[index] = static_cast<Element>(total);
      } else {
        using Sum = ElementOf<sum_type_of(kDTypeOf<Element>)>;
        out[index] = Element(static_cast<Sum>(spoil_result ? spoil_result(total.real()) : total.real()));
      }
    }
  }

  void execute(std::span<const void* const> inputs, void* data) const {
    with_element_type<kResultDTypes>(evaluation.dtype, [&]<typename Element>(Element) {
      if constexpr (std::is_integral_v<Element>) {
        execute_integers(inputs, elements_of<Element>(data, evaluation.output));
      } else {
        execute_floating(inputs, elements_of<Element>(data, evaluation.output));
      }
    });
  }

  Expression expression_;
  std::vector<Buffer> buffers_;
  std::vector<void*> inputs_;
  std::byte* prior_;
  std::byte* output_;
};

}  // namespace mlc
