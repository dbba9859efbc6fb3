// A decaying filter passes through subnormal numbers, which x86 computes up to 100 times slower.
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace jfft {

// Takes them as zeros on this thread, until the end of the scope.
class [[maybe_unused]] FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000, kFlushOperands = 0x40;
  const unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace jfft
