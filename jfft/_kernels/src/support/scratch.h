// Temporary memory that is cheap enough to take once for every line of a batch.
#pragma once

#include <cstddef>

namespace jfft {

// Uninitialised memory, aligned for any vector, that lives until the end of the scope. Small
// blocks come off a stack that each thread keeps, so that they are warm and cause no page faults;
// large ones come from the heap. Throws std::bad_alloc.
class Scratch {
 public:
  explicit Scratch(size_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
  size_t stack_bytes_;  // Zero for a block from the heap.
};

// Asks the system to back a large block with huge pages, as NumPy does for its arrays. A fresh
// block then takes 512 times fewer page faults, and strided passes stop missing the TLB.
void prefer_huge_pages(void* data, size_t bytes);

}  // namespace jfft
