// What the XLA FFI handlers of all kernel families share.
//
// A handler reads its buffers and attributes, and calls a kernel. It takes sizes from the buffers
// and never from attributes, because the partitioner shrinks the batch axes after lowering.
//
// Compiled programs outlive the process in JAX's persistent cache and find their handlers by
// name, so a handler gets a new version suffix whenever its arguments change.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <new>
#include <numeric>
#include <stdexcept>
#include <string>

#include "support/export.h"
#include "support/workers.h"
#include "xla/ffi/api/ffi.h"

// Exports `function` under the name that its Python primitive gives to `declare_handler`.
#define JFFT_HANDLER(name, function, binding)                \
  JFFT_EXPORT XLA_FFI_Error* name(XLA_FFI_CallFrame* frame); \
  XLA_FFI_DEFINE_HANDLER_SYMBOL(name, function, binding)

namespace jfft {

namespace ffi = xla::ffi;

using Input = ffi::AnyBuffer;
using Output = ffi::Result<ffi::AnyBuffer>;

// Starts the binding of a handler whose first argument is XLA's thread pool.
inline auto with_pool() { return ffi::Ffi::Bind().Ctx<ffi::ThreadPool>(); }

inline Workers workers_on(ffi::ThreadPool& pool) {
  return {static_cast<size_t>(pool.num_threads()),
          [&pool](std::function<void()> task) { pool.Schedule(std::move(task)); }};
}

// Calls body(T{}) with the scalar type of the buffer. No exception may cross into XLA, which
// reports the returned error to Python.
template <class F>
ffi::Error guarded(const char* kernel, const ffi::AnyBuffer& buffer, F body) {
  try {
    const ffi::DataType type = buffer.element_type();
    type == ffi::F32 || type == ffi::C64 ? body(float{}) : body(double{});
    return ffi::Error::Success();
  } catch (const std::bad_alloc&) {
    return {ffi::ErrorCode::kResourceExhausted,
            std::string("jfft: out of memory for the tables or scratch of the ") + kernel};
  } catch (const std::exception& error) {
    return ffi::Error::Internal(std::string("jfft: ") + kernel + ": " + error.what());
  }
}

// The buffer's memory, as an array of the first argument's type.
template <class T>
T* data(T, const ffi::AnyBuffer& buffer) {
  return static_cast<T*>(buffer.untyped_data());
}

inline bool is_real(const ffi::AnyBuffer& buffer) {
  return buffer.element_type() == ffi::F32 || buffer.element_type() == ffi::F64;
}

// The product of the sizes of the axes from `begin` up to `end`, which may count from the back.
inline size_t size_of(const ffi::AnyBuffer& buffer, int64_t begin, int64_t end) {
  const auto shape = buffer.dimensions();
  const auto at = [&](int64_t axis) { return (axis < 0 ? shape.end() : shape.begin()) + axis; };
  return std::accumulate(at(begin), at(end), size_t{1}, std::multiplies<>());
}

inline size_t last_size(const ffi::AnyBuffer& buffer) { return buffer.dimensions().back(); }

// Looks up an attribute, for a handler that takes them all as a dictionary. Call it in `guarded`.
inline int64_t integer_attribute(const ffi::Dictionary& attributes, const char* name) {
  const auto value = attributes.get<int64_t>(name);
  if (!value.has_value()) throw std::invalid_argument(std::string("no integer attribute ") + name);
  return *value;
}

}  // namespace jfft
