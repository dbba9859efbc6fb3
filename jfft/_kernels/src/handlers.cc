// What the library exports: the XLA FFI handlers, and a few plain C functions for the loader.
//
// Compiled programs outlive the process in JAX's persistent cache and find their handlers by
// name, so a handler gets a new version suffix whenever the meaning of its arguments changes.
#include <exception>
#include <functional>
#include <new>
#include <numeric>
#include <string>

#include "cosine/cosine.h"
#include "dft/dft.h"
#include "fir/fir.h"
#include "recurrence/recurrence.h"
#include "short_time/short_time.h"
#include "spread/spread.h"
#include "support/table_cache.h"
#include "xla/ffi/api/ffi.h"

#define JFFT_EXPORT extern "C" __attribute__((visibility("default")))

namespace jfft {
namespace {

namespace ffi = xla::ffi;

Workers workers_on(ffi::ThreadPool& pool) {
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

template <class T>
T* data(T, const ffi::AnyBuffer& buffer) {
  return static_cast<T*>(buffer.untyped_data());
}

// One of the buffers that a call may leave out, or null.
template <class T>
T* optional(T, const ffi::RemainingArgs& inputs, size_t index = 0) {
  return inputs.empty() ? nullptr : data(T{}, inputs.get<ffi::AnyBuffer>(index).value());
}

template <class T>
T* optional(T, const ffi::RemainingRets& outputs) {
  return outputs.empty() ? nullptr : data(T{}, *outputs.get<ffi::AnyBuffer>(0).value());
}

bool is_real(const ffi::AnyBuffer& buffer) {
  return buffer.element_type() == ffi::F32 || buffer.element_type() == ffi::F64;
}

// The product of the sizes of the axes from `begin` up to `end`, which may count from the back.
size_t size_of(const ffi::AnyBuffer& buffer, int64_t begin, int64_t end) {
  const auto shape = buffer.dimensions();
  const auto at = [&](int64_t axis) { return (axis < 0 ? shape.end() : shape.begin()) + axis; };
  return std::accumulate(at(begin), at(end), size_t{1}, std::multiplies<>());
}

size_t last_size(const ffi::AnyBuffer& buffer) { return buffer.dimensions().back(); }

// Sizes come from the buffers, since the partitioner shrinks the batch axes after lowering.

using Input = ffi::AnyBuffer;
using Output = ffi::Result<ffi::AnyBuffer>;

ffi::Error dft(ffi::ThreadPool pool, Input input, Output output, ffi::Span<const int64_t> axes,
               int64_t sign, int64_t interior_weight, double scale) {
  return guarded("DFT", input, [&](auto scalar) {
    const Kind kind = is_real(input)     ? Kind::kRealToHalf
                      : is_real(*output) ? Kind::kHalfToReal
                                         : Kind::kComplex;
    const auto shape = input.dimensions();
    const size_t n = (kind == Kind::kHalfToReal ? output->dimensions() : shape)[axes.back()];
    const Dft problem{{shape.begin(), shape.end()},
                      {axes.begin(), axes.end()},
                      {kind, n, int(sign), int(interior_weight)},
                      scale};
    run_dft(problem, data(scalar, input), data(scalar, *output), workers_on(pool));
  });
}

ffi::Error cosine(ffi::ThreadPool pool, Input input, Output output, int64_t axis, int64_t type,
                  bool is_sine, double input_edge, double output_edge, double scale) {
  return guarded("cosine transform", input, [&](auto scalar) {
    const CosineSpec spec{int(type), is_sine, size_of(input, axis, axis + 1), input_edge,
                          output_edge};
    const size_t outer = size_of(input, 0, axis);
    const size_t inner = size_of(input, axis + 1, input.dimensions().size());
    run_cosine(spec, outer, inner, scale, data(scalar, input), data(scalar, *output),
               workers_on(pool));
  });
}

// `layout` is n, sign, interior_weight, frames, hop, start, shift and trend_terms.
ShortTime short_time_of(Kind kind, const Input& signal, const Input& window,
                        ffi::Span<const int64_t> layout) {
  return {{kind, size_t(layout[0]), int(layout[1]), int(layout[2])},
          size_of(signal, 0, -1),
          last_size(signal),
          last_size(window),
          window.dimensions().size() > 1,
          size_t(layout[3]),
          size_t(layout[4]),
          layout[5],
          size_t(layout[6]),
          int(layout[7])};
}

ffi::Error short_time(ffi::ThreadPool pool, Input input, Input window, Output output,
                      ffi::Span<const int64_t> layout) {
  return guarded("short-time transform", input, [&](auto scalar) {
    const auto *source = data(scalar, input), *weights = data(scalar, window);
    if (is_real(input)) {
      analyze(short_time_of(Kind::kRealToHalf, input, window, layout), source, weights,
              data(scalar, *output), workers_on(pool));
    } else {
      synthesize(short_time_of(Kind::kHalfToReal, *output, window, layout), source, weights,
                 data(scalar, *output), workers_on(pool));
    }
  });
}

// The one further operand, if there is one, holds the filters.
ffi::Error spectrogram(ffi::ThreadPool pool, Input signal, Input window, ffi::RemainingArgs others,
                       Output output, ffi::Span<const int64_t> layout, int64_t exponent,
                       int64_t interior_gain, int64_t pooled) {
  return guarded("spectrogram", signal, [&](auto scalar) {
    Levels<decltype(scalar)> levels{int(exponent), int(interior_gain), size_t(pooled), 0, nullptr};
    if (!others.empty()) {
      const Input filters = others.get<Input>(0).value();
      levels.bands = size_of(filters, 0, 1);
      levels.filters = data(scalar, filters);
    }
    measure(short_time_of(Kind::kRealToHalf, signal, window, layout), levels, data(scalar, signal),
            data(scalar, window), data(scalar, *output), workers_on(pool));
  });
}

Cascade cascade_of(const Input& input, const Input& coefficients, bool is_backwards) {
  return {size_of(input, 0, -1), last_size(input), size_of(coefficients, -3, -2),
          last_size(coefficients) - 1, is_backwards};
}

// A filter that does not start at rest has its state as one more operand and one more result.
ffi::Error cascade(ffi::ThreadPool pool, Input input, Input coefficients,
                   ffi::RemainingArgs initial, Output output, ffi::RemainingRets final,
                   bool is_backwards) {
  return guarded("recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    run_cascade(filter, data(double{}, coefficients), data(scalar, input),
                optional(double{}, initial), data(scalar, *output), optional(double{}, final),
                workers_on(pool));
  });
}

ffi::Error settled(ffi::ThreadPool pool, Input input, Input coefficients, Output output,
                   bool is_backwards) {
  return guarded("recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    const double* sections = data(double{}, coefficients);
    const std::vector<double> initial = settled_states(filter, sections, data(scalar, input));
    run_cascade(filter, sections, data(scalar, input), initial.data(), data(scalar, *output),
                nullptr, workers_on(pool));
  });
}

ffi::Error pullback(ffi::ThreadPool pool, Input cotangent, Input input, Input coefficients,
                    ffi::RemainingArgs states, Output input_gradient, Output coefficient_gradient,
                    ffi::RemainingRets state_gradient, bool is_backwards) {
  return guarded("gradient of a recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    const Gradients<decltype(scalar)> gradients{
        data(scalar, cotangent), optional(double{}, states, 1), data(scalar, *input_gradient),
        data(double{}, *coefficient_gradient), optional(double{}, state_gradient)};
    pull_cascade(filter, data(double{}, coefficients), data(scalar, input),
                 optional(double{}, states), gradients, workers_on(pool));
  });
}

ffi::Error varying(ffi::ThreadPool pool, Input input, Input feedback, Output output,
                   bool is_backwards) {
  return guarded("time-varying filter", input, [&](auto scalar) {
    const Cascade filter{size_of(input, 0, -1), last_size(input), 1, last_size(feedback),
                         is_backwards};
    run_varying(filter, data(scalar, feedback), data(scalar, input), data(scalar, *output),
                workers_on(pool));
  });
}

Fir fir_of(const Input& taps, const Input& x, const Input& y, int64_t up, int64_t down,
           int64_t offset) {
  const auto length = [](const Input& buffer) { return buffer.dimensions().back(); };
  return {size_of(x, 0, -1),
          taps.dimensions().size() > 1,
          length(taps),
          length(x),
          length(y),
          up,
          down,
          offset};
}

ffi::Error fir(ffi::ThreadPool pool, Input input, Input taps, Output output, int64_t up,
               int64_t down, int64_t offset, int64_t block) {
  return guarded("finite filter", input, [&](auto scalar) {
    const Fir filter = fir_of(taps, input, *output, up, down, offset);
    const auto *h = data(scalar, taps), *x = data(scalar, input);
    block > 0 ? run_blocks(filter, block, h, x, data(scalar, *output), workers_on(pool))
              : run_fir(filter, h, x, data(scalar, *output), workers_on(pool));
  });
}

ffi::Error lags(ffi::ThreadPool pool, Input x, Input y, Output sums, int64_t offset) {
  return guarded("correlation", x, [&](auto scalar) {
    correlate(fir_of(*sums, x, y, 1, 1, offset), size_of(*sums, -2, -1), data(scalar, y),
              data(scalar, x), data(scalar, *sums), workers_on(pool));
  });
}

// Each set of points has its own leading indices, and the same polynomials.
ffi::Error gridding(ffi::ThreadPool pool, Input input, Input cells, Input offsets,
                    Input polynomials, Output output, bool is_spread) {
  return guarded("non-uniform FFT", input, [&](auto scalar) {
    using T = decltype(scalar);
    const Input& grids = is_spread ? *output : input;
    const size_t sets = size_of(cells, 0, -2), rank = size_of(cells, -2, -1);
    if (output->element_count() == 0) return;
    Gridding<T> all{is_spread,
                    rank,
                    last_size(cells),
                    size_of(grids, 0, -rank) / sets,
                    {1, 1, 1},
                    data(int32_t{}, cells),
                    data(scalar, offsets),
                    last_size(polynomials),
                    size_of(polynomials, -2, -1),
                    data(scalar, polynomials)};
    std::copy_n(grids.dimensions().end() - rank, rank, all.shape.end() - rank);
    const size_t in = 2 * input.element_count() / sets, out = 2 * output->element_count() / sets;
    workers_on(pool).for_each_item(sets, (in + out) * sizeof(T), [&](size_t set, auto& workers) {
      Gridding<T> one = all;
      one.cells += set * rank * all.points;
      one.offsets += set * rank * all.points;
      run_gridding(one, data(scalar, input) + set * in, data(scalar, *output) + set * out, workers);
    });
  });
}

auto with_pool() { return ffi::Ffi::Bind().Ctx<ffi::ThreadPool>(); }

}  // namespace

#define JFFT_HANDLER(name, function, binding)                \
  JFFT_EXPORT XLA_FFI_Error* name(XLA_FFI_CallFrame* frame); \
  XLA_FFI_DEFINE_HANDLER_SYMBOL(name, function, binding)

JFFT_HANDLER(jfft_dft_v1, dft,
             with_pool()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<ffi::Span<const int64_t>>("axes")
                 .Attr<int64_t>("sign")
                 .Attr<int64_t>("interior_weight")
                 .Attr<double>("scale"));

JFFT_HANDLER(jfft_cosine_v1, cosine,
             with_pool()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<int64_t>("axis")
                 .Attr<int64_t>("type")
                 .Attr<bool>("is_sine")
                 .Attr<double>("input_edge")
                 .Attr<double>("output_edge")
                 .Attr<double>("scale"));

JFFT_HANDLER(
    jfft_short_time_v1, short_time,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<ffi::Span<const int64_t>>(
        "layout"));

JFFT_HANDLER(jfft_spectrogram_v1, spectrogram,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<ffi::Span<const int64_t>>("layout")
                 .Attr<int64_t>("exponent")
                 .Attr<int64_t>("interior_gain")
                 .Attr<int64_t>("pooled"));

JFFT_HANDLER(jfft_cascade_v2, cascade,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .RemainingRets()
                 .Attr<bool>("is_backwards"));

JFFT_HANDLER(
    jfft_settled_v1, settled,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<bool>("is_backwards"));

JFFT_HANDLER(jfft_pullback_v2, pullback,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .Ret<ffi::AnyBuffer>()
                 .RemainingRets()
                 .Attr<bool>("is_backwards"));

JFFT_HANDLER(
    jfft_varying_v1, varying,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<bool>("is_backwards"));

JFFT_HANDLER(jfft_fir_v1, fir,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<int64_t>("up")
                 .Attr<int64_t>("down")
                 .Attr<int64_t>("offset")
                 .Attr<int64_t>("block"));

JFFT_HANDLER(jfft_correlate_v1, lags,
             with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<int64_t>("offset"));

JFFT_HANDLER(jfft_spread_v1, gridding,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<bool>("is_spread"));

}  // namespace jfft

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

JFFT_EXPORT void jfft_table_usage(jfft::TableCacheUsage* usage) {
  *usage = jfft::table_cache_usage();
}

JFFT_EXPORT void jfft_clear_tables() { jfft::clear_table_cache(); }
