// What the library exports: the XLA FFI handlers, and a few plain C functions for the loader.
//
// Compiled programs outlive the process in JAX's persistent cache and find their handlers by
// name, so a handler gets a new version suffix whenever the meaning of its arguments changes.
#include <exception>
#include <new>
#include <string>

#include "dft/dft.h"
#include "support/plan_cache.h"
#include "xla/ffi/api/ffi.h"

#define JFFT_EXPORT extern "C" __attribute__((visibility("default")))

namespace jfft {
namespace {

namespace ffi = xla::ffi;

Workers workers_on(ffi::ThreadPool& pool) {
  return {static_cast<size_t>(pool.num_threads()),
          [&pool](std::function<void()> task) { pool.Schedule(std::move(task)); }};
}

// No exception may cross into XLA, which reports the returned error to Python.
template <class F>
ffi::Error guarded(const char* kernel, F body) {
  try {
    body();
    return ffi::Error::Success();
  } catch (const std::bad_alloc&) {
    return {ffi::ErrorCode::kResourceExhausted,
            std::string("jfft: out of memory for the tables or scratch of the ") + kernel};
  } catch (const std::exception& error) {
    return ffi::Error::Internal(std::string("jfft: ") + kernel + ": " + error.what());
  }
}

// Sizes come from the buffers, since the partitioner shrinks the batch axes after lowering.
ffi::Error dft(ffi::ThreadPool pool, ffi::AnyBuffer input, ffi::Result<ffi::AnyBuffer> output,
               ffi::Span<const int64_t> axes, int64_t sign, int64_t interior_weight, double scale) {
  return guarded("DFT", [&] {
    const auto is_real = [](ffi::DataType type) { return type == ffi::F32 || type == ffi::F64; };
    const ffi::DataType type = input.element_type();
    const Kind kind = is_real(type)                     ? Kind::kRealToHalf
                      : is_real(output->element_type()) ? Kind::kHalfToReal
                                                        : Kind::kComplex;
    const auto shape = input.dimensions();
    const size_t n = (kind == Kind::kHalfToReal ? output->dimensions() : shape)[axes.back()];
    const Dft problem{{shape.begin(), shape.end()},
                      {axes.begin(), axes.end()},
                      {kind, n, static_cast<int>(sign), static_cast<int>(interior_weight)},
                      scale};
    const auto run = [&](auto scalar) {
      using T = decltype(scalar);
      run_dft(problem, static_cast<const T*>(input.untyped_data()),
              static_cast<T*>(output->untyped_data()), workers_on(pool));
    };
    type == ffi::F32 || type == ffi::C64 ? run(float{}) : run(double{});
  });
}

}  // namespace
}  // namespace jfft

JFFT_EXPORT XLA_FFI_Error* jfft_dft_v1(XLA_FFI_CallFrame* call_frame);
XLA_FFI_DEFINE_HANDLER_SYMBOL(jfft_dft_v1, jfft::dft,
                              xla::ffi::Ffi::Bind()
                                  .Ctx<xla::ffi::ThreadPool>()
                                  .Arg<xla::ffi::AnyBuffer>()
                                  .Ret<xla::ffi::AnyBuffer>()
                                  .Attr<xla::ffi::Span<const int64_t>>("axes")
                                  .Attr<int64_t>("sign")
                                  .Attr<int64_t>("interior_weight")
                                  .Attr<double>("scale"));

// How many of baseline, AVX2 and AVX-512 this processor and its operating system can run.
JFFT_EXPORT int jfft_instruction_sets() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl")
             ? 3
             : 2;
#else
  return 1;
#endif
}

JFFT_EXPORT void jfft_table_usage(jfft::PlanCacheUsage* usage) {
  *usage = jfft::plan_cache_usage();
}

JFFT_EXPORT void jfft_clear_tables() { jfft::clear_plan_cache(); }
