// A program runs on three levels. The host runs the loops around the bound ones, and launches a kernel for
// each nest. In a kernel, a block runs what lies between its own loops and those bound to threads, with
// barriers and shared memory. A thread runs the rest.

#include <algorithm>
#include <array>
#include <utility>

#include "loops/source/function_writer.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

constexpr std::array kThreadAxes = {LoopKind::ThreadX, LoopKind::ThreadY, LoopKind::ThreadZ};
constexpr std::array kBlockAxes = {LoopKind::BlockX, LoopKind::BlockY, LoopKind::BlockZ};
constexpr int64_t kMostThreadsInBlock = 1024;
constexpr int64_t kMostThreadsAlongZ = 64;
constexpr int64_t kMostBlocksAlongX = (int64_t{1} << 31) - 1;
constexpr int64_t kMostBlocksAlongYOrZ = 65535;
constexpr int64_t kMostSharedBytes = 48 << 10;
constexpr int64_t kMostPrivateBytes = 256 << 10;
/// For a loop whose passes cannot be counted before the launch.
constexpr int64_t kUsualCount = 256;

bool is_bound_to_thread(LoopKind kind) { return kind >= LoopKind::ThreadX; }

const For* as_bound_loop(const Stmt& stmt) {
  const For* loop = stmt.as<For>();
  return loop && is_bound_to_gpu(loop->kind) ? loop : nullptr;
}

const For* first_bound_loop(const Body& body) {
  const For* found = nullptr;
  ir::visit(body, [&](const Stmt& stmt) { found = found ? found : as_bound_loop(stmt); });
  return found;
}

bool holds_bound_loop(const Stmt& stmt) { return body_of(stmt) && first_bound_loop(*body_of(stmt)); }

/// The bound loops from `outermost` on that have nothing between them but conditions.
std::vector<const For*> bound_chain(const For& outermost) {
  std::vector<const For*> chain = {&outermost};
  const Body* body = &outermost.body;
  while (body->size() == 1 && (body->front().as<If>() || as_bound_loop(body->front()))) {
    if (const For* loop = as_bound_loop(body->front())) chain.push_back(loop);
    body = body_of(body->front());
  }
  return chain;
}

/// The arrays from which a loop takes its bounds, or a branch its condition.
std::set<std::string> arrays_steering(const Stmt& stmt) {
  if (const auto* loop = stmt.as<For>()) return arrays_read({For{loop->variable, loop->begin, loop->end}});
  return stmt.as<If>() ? arrays_read({If{stmt.as<If>()->condition}}) : std::set<std::string>();
}

[[noreturn]] void refuse_binding(const Body& nest, const std::string& fault) {
  throw Failure(Cause::IllegalSchedule,
                concat("no CUDA for '", join(arrays_written(nest), "', '"), "': ", fault));
}

std::string describe_bound(const For& loop) {
  return concat("'", loop.variable, "' (", name_of(loop.kind), ')');
}

/// Writes one nest as a kernel.
class KernelWriter : FunctionWriter {
 public:
  /// `host` has the arrays and variables that are in scope at the launch.
  KernelWriter(SourceFile& file, const Program& host, const Facts& facts, Body nest)
      : FunctionWriter(file, host), nest_(std::move(nest)), written_(arrays_written(nest_)) {
    expressions().facts() = facts;
    for (const For* loop : statements_in<For>(nest_)) {
      if (is_bound_to_thread(loop->kind)) threads_[loop->kind] = 1;
    }
  }

  /// Appends the kernel to `kernels`, and returns its launch.
  std::string write_kernel(const std::string& name, std::string& kernels) {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    const std::set<std::string> touched = arrays_touched(nest_);
    for (const Array& array : program().arrays) {
      if (!touched.contains(array.name)) continue;
      arguments.push_back(file().identifiers().of_array(array.name));
      // Threads may pass data through what they write, and __restrict would let a load skip over a barrier.
      parameters.push_back(written_.contains(array.name)
                               ? concat(cpp_name_of(array.type), "* ", arguments.back())
                               : pointer_declaration(array, false));
    }
    const std::set<std::string> used = variables_used(nest_, program().arrays);
    for (const std::string& variable : program().symbols) {
      if (!used.contains(variable)) continue;
      arguments.push_back(file().identifiers().of_variable(variable));
      parameters.push_back("int64_t " + arguments.back());
    }
    code().open(with_parameters(name, parameters));
    if (const For* loop = as_bound_loop(nest_.front())) {
      write_chain(*loop);
    } else {
      write_body(nest_);
    }
    code().close();
    const std::vector<int64_t> block = block_shape();
    // Without the bounds, nvcc may give each thread more registers than a block of them can have.
    kernels += concat("static __global__ void __launch_bounds__(", block[0] * block[1] * block[2], ")\n",
                      code().text(), '\n');
    return concat(name, "<<<dim3(", grid_shape(), "), dim3(", join(block, ", "), ")>>>(",
                  join(arguments, ", "), ");");
  }

 private:
  void write(const Stmt& stmt) override {
    if (!is_in_block_) return FunctionWriter::write(stmt);
    const For* loop = as_bound_loop(stmt);
    if (loop || !holds_bound_loop(stmt)) return write_between_barriers(stmt);
    for (const std::string& array : arrays_steering(stmt)) {
      if (!written_.contains(array)) continue;
      refuse_binding(nest_,
                     concat("whether threads reach a barrier depends on '", array, "', which they write"));
    }
    FunctionWriter::write(stmt);
  }

  /// A part of a block's work. Threads along an axis that it is not bound to would repeat it, so they wait.
  void write_between_barriers(const Stmt& stmt) {
    const For* loop = as_bound_loop(stmt);
    std::map<LoopKind, int64_t> idle_axes = threads_;
    for (const For* bound : loop ? bound_chain(*loop) : std::vector<const For*>()) {
      if (!is_bound_to_thread(bound->kind)) refuse_gap_before(*bound);
      idle_axes.erase(bound->kind);
    }
    const auto is_first = [](const auto& axis) { return concat(name_of(axis.first), " == 0"); };
    if (!idle_axes.empty()) code().open(concat("if (", join(idle_axes, " && ", is_first), ')'));
    is_in_block_ = false;
    loop ? write_chain(*loop) : FunctionWriter::write(stmt);
    is_in_block_ = true;
    if (!idle_axes.empty()) code().close();
    code().line("__syncthreads();");
  }

  void write_chain(const For& outermost) {
    const std::vector<const For*> chain = bound_chain(outermost);
    std::set<LoopKind> axes;
    for (const For* loop : chain) {
      if (loop->is_reduction) refuse_binding(nest_, concat(describe_bound(*loop), " is a reduction"));
      if (!axes.insert(loop->kind).second) {
        refuse_binding(nest_, concat(describe_bound(*loop), " lies in another loop with that index"));
      }
    }
    if (const For* inner = first_bound_loop(chain.back()->body)) {
      if (std::ranges::any_of(axes, is_bound_to_thread) || !is_bound_to_thread(inner->kind))
        refuse_gap_before(*inner);
      last_block_loop_ = chain.back();
    }
    write_loop(outermost);
  }

  [[noreturn]] void refuse_gap_before(const For& loop) const {
    refuse_binding(nest_, concat("other loops or statements lie between ", describe_bound(loop),
                                 " and the bound loop around it; reorder them to be neighbours"));
  }

  void write_loop(const For& loop) override {
    if (is_bound_to_gpu(loop.kind)) {
      count_passes(loop);
      const std::string_view index = name_of(loop.kind);
      open_loop(loop, index, concat(is_bound_to_thread(loop.kind) ? "blockDim." : "gridDim.", index.back()));
    } else {
      if (loop.kind == LoopKind::Unrolled) code().line("#pragma unroll");
      open_loop(loop);
    }
    if (&loop == last_block_loop_) is_in_block_ = true;
    write_body(loop.body);
    close_loop();
  }

  void count_passes(const For& loop) {
    const int64_t most = most_passes(loop);
    const int64_t guess = most > kMostBlocksAlongX ? kUsualCount : most;
    if (is_bound_to_thread(loop.kind)) {
      threads_[loop.kind] = std::max(threads_[loop.kind], std::min(guess, kMostThreadsInBlock));
      return;
    }
    const Expr passes = loop.end - loop.begin;
    const bool is_known_to_host =
        !contains(passes, Op::Load) &&
        std::ranges::includes(std::set(program().symbols.begin(), program().symbols.end()),
                              variables_in({passes}));
    blocks_[loop.kind] = is_known_to_host ? passes : guess;
  }

  void allocate(const Array& array) override {
    const std::optional<int64_t> count = expressions().element_count(array).as_integer();
    int64_t& bytes_left = is_in_block_ ? shared_bytes_left_ : private_bytes_left_;
    if (!count || *count > bytes_left / bytes_of(array.type)) {
      refuse_binding(nest_,
                     concat("the part of '", array.name, "' that a ", is_in_block_ ? "block" : "thread",
                            " keeps must have a constant size of at most ", format_bytes(bytes_left)));
    }
    bytes_left -= *count * bytes_of(array.type);
    code().line(concat(is_in_block_ ? "__shared__ " : "", cpp_name_of(array.type), ' ',
                       file().identifiers().of_array(array.name), '[', std::max<int64_t>(*count, 1), "];"));
  }

  std::string grid_shape() {
    return join(kBlockAxes, ", ", [&](LoopKind axis) {
      const Expr passes = blocks_.contains(axis) ? blocks_[axis] : 1;
      const int64_t most = axis == LoopKind::BlockX ? kMostBlocksAlongX : kMostBlocksAlongYOrZ;
      if (passes.as_integer()) return concat(std::clamp<int64_t>(passes.integer(), 1, most));
      return concat(file().helper("blocks"), '(', expressions().position(passes), ", ", most, ')');
    });
  }

  /// As many threads as a block may have. Their loops stride over the rest.
  std::vector<int64_t> block_shape() {
    std::vector<int64_t> shape;
    int64_t room = kMostThreadsInBlock;
    for (const LoopKind axis : kThreadAxes) {
      const int64_t most = axis == LoopKind::ThreadZ ? std::min(room, kMostThreadsAlongZ) : room;
      room /= shape.emplace_back(std::clamp<int64_t>(threads_[axis], 1, most));
    }
    return shape;
  }

  const Body nest_;
  const std::set<std::string> written_;
  /// The passes along each axis that the kernel uses.
  std::map<LoopKind, Expr> blocks_;
  std::map<LoopKind, int64_t> threads_;
  /// The loop whose body is a whole block's work, if there is one.
  const For* last_block_loop_ = nullptr;
  bool is_in_block_ = false;
  int64_t shared_bytes_left_ = kMostSharedBytes;
  int64_t private_bytes_left_ = kMostPrivateBytes;
};

class HostWriter : FunctionWriter {
 public:
  HostWriter(SourceFile& file, const Program& program, const std::string& name)
      : FunctionWriter(file, program), name_(name), scope_{program.symbols, program.arrays} {}

  std::string write_function(const Body& body) {
    open_function("cudaError_t", name_);
    write_body(body);
    code().line(concat("return ", file().helper("finish"), "();"));
    code().close();
    return kernels_ + code().text();
  }

 private:
  void write(const Stmt& stmt) override {
    if (as_bound_loop(stmt) || !holds_bound_loop(stmt)) {
      const std::string kernel = file().identifiers().fresh(concat(name_, "_kernel_", ++kernel_count_));
      return code().line(
          KernelWriter(file(), scope_, expressions().facts(), {stmt}).write_kernel(kernel, kernels_));
    }
    if (const std::set<std::string> arrays = arrays_steering(stmt); !arrays.empty()) {
      refuse_binding({stmt}, concat("the host runs what lies around the bound loops, and cannot read '",
                                    *arrays.begin(), "'"));
    }
    const Program outer_scope = scope_;
    if (const auto* loop = stmt.as<For>()) scope_.symbols.push_back(loop->variable);
    if (const auto* block = stmt.as<Block>())
      std::ranges::copy(block->locals, std::back_inserter(scope_.arrays));
    FunctionWriter::write(stmt);
    scope_ = outer_scope;
  }

  void allocate(const Array& array) override {
    const std::string owner = file().identifiers().fresh(array.name + "_memory");
    code().line(concat("const ", file().helper("DeviceMemory"), '<', cpp_name_of(array.type), "> ", owner,
                       '(', expressions().position(expressions().element_count(array)), ");"));
    code().line(concat("if (", owner, ".status != cudaSuccess) return ", owner, ".status;"));
    code().line(concat(pointer_declaration(array, true), " = ", owner, ".data;"));
  }

  std::string name_;
  /// The arrays in scope, and as its symbols, all variables in scope.
  Program scope_;
  std::string kernels_;
  int kernel_count_ = 0;
};

}  // namespace

std::string emit_cuda(const Program& program, const SourceOptions& options) {
  if (!first_bound_loop(program.body) && !arrays_written(program.body).empty()) {
    refuse_binding(program.body, "no loop is bound to a block or a thread");
  }
  return write_whole_file(Language::Cuda, program, options,
                          [](SourceFile& file, const Program& ready, const std::string& name) {
                            return HostWriter(file, ready, name).write_function(ready.body);
                          });
}

}  // namespace mlc::ir
