#include "isa/assembler.h"

#include <algorithm>
#include <utility>

#include "isa/a64/neon_assembler.h"
#include "isa/x86/avx_assembler.h"

namespace mlc {

void Assembler::load_pointer(Pointer pointer, Address from) {
  read_pointer(pointer, from);
  pending_[pointer] = 0;
}

void Assembler::repeat(int64_t count, const std::function<void()>& body) {
  if (count == 0) return;
  if (count == 1) return body();

  settle_pointers();
  if (depth_ > 0) park_counter(depth_ - 1);
  deepest_ = std::max(deepest_, ++depth_);
  executions_ *= count;
  emit_loop(count, [&] {
    body();
    settle_pointers();
  });
  executions_ /= count;
  if (--depth_ > 0) restore_counter(depth_ - 1);
}

void Assembler::settle_pointers() {
  for (Pointer pointer = 0; pointer < kPointerCount; ++pointer) {
    if (pending_[pointer] != 0) add_to_pointer(pointer, std::exchange(pending_[pointer], 0));
  }
}

std::unique_ptr<Assembler> make_assembler(Target target, VectorFormat format) {
  return target == Target::Neon ? make_neon_assembler(format) : make_avx_assembler(target, format);
}

}  // namespace mlc
