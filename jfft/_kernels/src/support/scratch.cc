#include "support/scratch.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace jfft {
namespace {

constexpr size_t kAlignment = 128;
constexpr size_t kHugePageBytes = size_t{2} << 20;

#if defined(JFFT_SANITIZE)
constexpr size_t kStackBytes = 0;  // Separate blocks let AddressSanitizer see each overrun.
#else
constexpr size_t kStackBytes = 2 * kHugePageBytes;
#endif

constexpr size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

void* allocate(size_t bytes) {
  void* data = nullptr;
  if (posix_memalign(&data, bytes < kStackBytes ? kAlignment : kHugePageBytes, bytes) != 0) {
    throw std::bad_alloc();
  }
  prefer_huge_pages(data, bytes);
  return data;
}

struct Stack {
  char* base = nullptr;
  size_t used = 0;
  ~Stack() { std::free(base); }
};

thread_local Stack thread_stack;

}  // namespace

Scratch::Scratch(size_t bytes) : stack_bytes_(round_up(std::max<size_t>(bytes, 1), kAlignment)) {
  Stack& stack = thread_stack;
  if (stack.used + stack_bytes_ > kStackBytes) {
    data_ = allocate(bytes);
    stack_bytes_ = 0;
    return;
  }
  if (!stack.base) stack.base = static_cast<char*>(allocate(kStackBytes));
  data_ = stack.base + stack.used;
  stack.used += stack_bytes_;
}

Scratch::~Scratch() {
  if (stack_bytes_ == 0) {
    std::free(data_);
  } else {
    thread_stack.used -= stack_bytes_;
  }
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#if defined(MADV_HUGEPAGE)
  if (bytes < 2 * kHugePageBytes) return;
  const uintptr_t address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t begin = round_up(address, kHugePageBytes);
  const uintptr_t end = (address + bytes) / kHugePageBytes * kHugePageBytes;
  madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);  // A refusal is harmless.
#endif
}

}  // namespace jfft
