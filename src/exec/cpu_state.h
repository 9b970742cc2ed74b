// What a thread must do to its core to work for another thread.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace mlc {

/// How a thread rounds, and whether it flushes denormal numbers to zero.
using FloatMode = uint64_t;

#ifdef __x86_64__

/// The bits of MXCSR for flush-to-zero, rounding and denormals-are-zero.
inline constexpr uint32_t kFloatModeBits = 0xe040;

inline FloatMode float_mode() { return _mm_getcsr() & kFloatModeBits; }

inline void set_float_mode(FloatMode mode) {
  if (mode != float_mode()) _mm_setcsr((_mm_getcsr() & ~kFloatModeBits) | mode);
}

/// x86 keeps its instruction fetch coherent.
inline void synchronize_instructions() {}

inline void pause_in_spin() { _mm_pause(); }

#elif defined(__aarch64__)

inline FloatMode float_mode() {
  FloatMode mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

inline void set_float_mode(FloatMode mode) {
  if (mode != float_mode()) asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

/// Whoever writes code cleans the caches of all cores, but each core must drop what it has already fetched.
inline void synchronize_instructions() { asm volatile("isb" : : : "memory"); }

inline void pause_in_spin() { asm volatile("yield"); }

#else

// Such a host can run none of our targets.
inline FloatMode float_mode() { return 0; }
inline void set_float_mode(FloatMode /*mode*/) {}
inline void synchronize_instructions() {}
inline void pause_in_spin() {}

#endif

}  // namespace mlc
