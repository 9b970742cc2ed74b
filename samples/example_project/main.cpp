// Computes Fibonacci numbers with both of mlc's interfaces, and checks them against plain addition.

#include <MachineLearningCompiler/EinsumPlan.h>
#include <MachineLearningCompiler/Tensor.h>

#include <array>
#include <cstdlib>
#include <iomanip>
#include <iostream>

namespace {

void exit_on(const mlc::Error& error) {
  if (error.ok()) return;
  std::cerr << error.message << '\n';
  std::exit(EXIT_FAILURE);
}

double fibonacci_by_addition(int number) {
  std::array<double, 2> pair = {0, 1};
  for (int step = 0; step < number; ++step) pair = {pair[1], pair[0] + pair[1]};
  return pair[0];
}

/// The n-th power of this matrix has the n-th Fibonacci number off its diagonal.
template <typename T>
constexpr std::array<T, 4> kStep = {1, 1, 1, 0};

float fifth_fibonacci() {
  std::array elements = kStep<float>;
  const mlc::Tensor step(elements.data(), {2, 2});
  mlc::Tensor power({2, 2});
  exit_on(mlc::einsum({step, step, step, step, step}, power, "ab,bc,cd,de,ef->af"));
  std::cout << power.to_string("fifth power") << '\n';
  return power.data[1];
}

double sixty_fourth_fibonacci() {
  std::array power = kStep<double>;
  const mlc::View<double> matrix(power.data(), {2, 2});
  const mlc::EinsumPlan<double> square_in_place("ik,kj->ij", {matrix, matrix}, matrix);
  for (int exponent = 1; exponent < 64; exponent *= 2) exit_on(square_in_place.execute());
  std::cout << "Fibonacci number 64 is " << std::setprecision(17) << power[1] << '\n';
  return power[1];
}

}  // namespace

int main() {
  const bool is_right =
      fifth_fibonacci() == fibonacci_by_addition(5) && sixty_fourth_fibonacci() == fibonacci_by_addition(64);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
