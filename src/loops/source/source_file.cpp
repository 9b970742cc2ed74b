#include "loops/source/source_file.h"

#include <array>

#include "support/text.h"

namespace mlc::ir {
namespace {

struct Helper {
  std::string_view name;
  /// Those that it needs beyond <cmath> and <cstdint>.
  std::array<std::string_view, 3> headers;
  /// An @ stands where CUDA wants to hear that a function also runs on the device.
  std::string_view text;
};

constexpr auto kHelpers = std::to_array<Helper>({
    {"min", {}, R"(// Keeps NaN.
template <class A, class B> @auto min(A a, B b) -> decltype(a + b) { return a < b || a != a ? a : b; }
)"},
    {"max", {}, R"(// Keeps NaN.
template <class A, class B> @auto max(A a, B b) -> decltype(a + b) { return a > b || a != a ? a : b; }
)"},
    {"relu", {}, R"(template <class T> @T relu(T x) { return x <= 0 ? 0 : x; }
)"},
    {"sigmoid", {}, R"(template <class T> @T sigmoid(T x) { return 1 / (1 + std::exp(-x)); }
)"},
    {"gelu",
     {},
     R"(template <class T> @T gelu(T x) { return x < -40 ? -T(0) : x / 2 * std::erfc(x * T(-0.7071067811865475244)); }
)"},
    {"add", {}, R"(// Wraps around.
template <class A, class B> @auto add(A a, B b) { return decltype(a + b)(uint64_t(a) + uint64_t(b)); }
)"},
    {"sub", {}, R"(// Wraps around.
template <class A, class B> @auto sub(A a, B b) { return decltype(a + b)(uint64_t(a) - uint64_t(b)); }
)"},
    {"mul", {}, R"(// Wraps around.
template <class A, class B> @auto mul(A a, B b) { return decltype(a + b)(uint64_t(a) * uint64_t(b)); }
)"},
    {"abs", {}, R"(// Wraps around.
template <class T> @T abs(T x) { return x < 0 ? T(0 - uint64_t(x)) : x; }
)"},
    {"div", {}, R"(// Rounds down, and gives 0 for a divisor of 0.
template <class A, class B> @auto div(A a, B b) -> decltype(a + b) {
  if (b == 0 || b == -1) return uint64_t(a) * uint64_t(b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
)"},
    {"mod", {}, R"(// Has the sign of the divisor, and gives 0 for a divisor of 0.
template <class A, class B> @auto mod(A a, B b) -> decltype(a + b) {
  if (b == 0 || b == -1) return 0;
  return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;
}
)"},
    {"Memory", {"memory"}, R"(template <class T> using Memory = std::unique_ptr<T[]>;
)"},
    {"DeviceMemory", {}, R"(template <class T> struct DeviceMemory {
  T* data = nullptr;
  cudaError_t status;
  explicit DeviceMemory(int64_t count) : status(cudaMalloc(&data, count * sizeof(T))) {}
  ~DeviceMemory() { cudaFree(data); }
};
)"},
    {"blocks", {}, R"(// A loop with more passes than the grid has blocks strides over it.
inline unsigned blocks(int64_t passes, int64_t most) { return passes < 1 ? 1 : passes < most ? passes : most; }
)"},
    {"finish", {}, R"(inline cudaError_t finish() {
  const cudaError_t launched = cudaGetLastError();
  return launched != cudaSuccess ? launched : cudaDeviceSynchronize();
}
)"},
    {"require", {"cstdio", "cstdlib"}, R"(inline void require(bool holds, const char* complaint) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", complaint);
  std::exit(2);
}
)"},
    {"check",
     {},
     R"(inline void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }
)"},
    {"size", {}, R"(inline int64_t size(const char* text) {
  char* end = nullptr;
  const int64_t value = std::strtoll(text, &end, 10);
  require(end != text && *end == 0 && value >= 0 && value <= int64_t{1} << 40, "a size is a number from 0 to 2^40");
  return value;
}
)"},
    {"count", {"initializer_list"}, R"(inline int64_t count(std::initializer_list<int64_t> shape) {
  int64_t product = 1;
  for (const int64_t extent : shape) {
    require(extent >= 0 && double(product) * double(extent) < 1e17, "a shape is negative or too large");
    product *= extent;
  }
  return product;
}
)"},
    {"zeros", {}, R"(template <class T> T* zeros(int64_t count) {
  T* data = static_cast<T*>(std::calloc(count + 1, sizeof(T)));
  require(data != nullptr, "out of memory");
  return data;
}
)"},
    {"managed_zeros", {}, R"(template <class T> T* managed_zeros(int64_t count) {
  T* data = nullptr;
  check(cudaMallocManaged(&data, (count + 1) * sizeof(T)));
  for (int64_t i = 0; i < count; ++i) data[i] = 0;
  return data;
}
)"},
    {"randomize", {}, R"(// From [0, 1). Integers become 0, so that they are safe as indices.
template <class T> void randomize(T* data, int64_t count) {
  for (int64_t i = 0; i < count; ++i) data[i] = T(std::rand() / (RAND_MAX + 1.0));
}
)"},
    {"print_sum", {}, R"(template <class T> void print_sum(const char* name, const T* data, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += data[i];
  std::printf("sum of %s: %.10g\n", name, sum);
}
)"},
    {"print_time", {"chrono"}, R"(// The fastest of as many runs as fit into the budget, and of one at least.
template <class Run> void print_time(const char* name, double budget, Run run) {
  double fastest = 0, total = 0;
  do {
    const auto start = std::chrono::steady_clock::now();
    run();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    fastest = total == 0 || seconds < fastest ? seconds : fastest;
    total += seconds + 1e-7;
  } while (total < budget);
  std::printf("%s: %.9f s\n", name, fastest);
}
)"},
});

}  // namespace

std::string SourceFile::helper(const std::string& name) {
  helpers_.insert(name);
  return "op::" + name;
}

std::string SourceFile::preamble() const {
  const bool is_cuda = language_ == Language::Cuda;
  std::set<std::string_view> headers = {"cmath", "cstdint", is_cuda ? "cuda_runtime.h" : ""};
  std::string definitions;
  for (const Helper& helper : kHelpers) {
    if (!helpers_.contains(helper.name)) continue;
    headers.insert(helper.headers.begin(), helper.headers.end());
    std::string text(helper.text);
    if (const size_t mark = text.find('@'); mark != std::string::npos) {
      text.replace(mark, 1, is_cuda ? "__host__ __device__ " : "");
    }
    definitions += text;
  }
  headers.erase("");

  std::string text = "// Generated by mlc. The arrays are row-major, and must not overlap.\n\n";
  for (const std::string_view header : headers) text += concat("#include <", header, ">\n");
  return definitions.empty() ? text : concat(text, "\nnamespace op {\n", definitions, "}  // namespace op\n");
}

}  // namespace mlc::ir
