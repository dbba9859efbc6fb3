// The XLA handlers of the short-time transforms.
#include "short_time/short_time.h"
#include "support/handler.h"

namespace jfft {
namespace {

ShortTime short_time_of(Kind kind, const Input& signal, const Input& window,
                        const ffi::Dictionary& attributes) {
  const auto integer = [&](const char* name) { return integer_attribute(attributes, name); };
  ShortTime task{};
  task.spec.kind = kind;
  task.spec.n = integer("n");
  task.spec.sign = integer("sign");
  task.spec.interior_weight = integer("interior_weight");
  task.rows = size_of(signal, 0, -1);
  task.length = last_size(signal);
  task.window = last_size(window);
  task.has_window_per_row = window.dimensions().size() > 1;
  task.frames = integer("frames");
  task.hop = integer("hop");
  task.start = integer("start");
  task.shift = integer("shift");
  task.trend_terms = integer("trend_terms");
  return task;
}

// A real input is a signal to analyze, and a complex one holds spectra to synthesize.
ffi::Error short_time(ffi::ThreadPool pool, Input input, Input window, Output output,
                      ffi::Dictionary attributes) {
  return guarded("short-time transform", input, [&](auto scalar) {
    const auto *source = data(scalar, input), *weights = data(scalar, window);
    if (is_real(input)) {
      analyze(short_time_of(Kind::kRealToHalf, input, window, attributes), source, weights,
              data(scalar, *output), workers_on(pool));
    } else {
      synthesize(short_time_of(Kind::kHalfToReal, *output, window, attributes), source, weights,
                 data(scalar, *output), workers_on(pool));
    }
  });
}

// The one further operand, if there is one, holds the filters.
template <class T>
Levels<T> levels_of(T scalar, const ffi::RemainingArgs& others, const ffi::Dictionary& attributes) {
  Levels<T> levels{};
  levels.exponent = integer_attribute(attributes, "exponent");
  levels.interior_gain = integer_attribute(attributes, "interior_gain");
  levels.pooled = integer_attribute(attributes, "pooled");
  if (!others.empty()) {
    const Input filters = others.get<Input>(0).value();
    levels.bands = size_of(filters, 0, 1);
    levels.filters = data(scalar, filters);
  }
  return levels;
}

ffi::Error spectrogram(ffi::ThreadPool pool, Input signal, Input window, ffi::RemainingArgs others,
                       Output output, ffi::Dictionary attributes) {
  return guarded("spectrogram", signal, [&](auto scalar) {
    measure(short_time_of(Kind::kRealToHalf, signal, window, attributes),
            levels_of(scalar, others, attributes), data(scalar, signal), data(scalar, window),
            data(scalar, *output), workers_on(pool));
  });
}

ffi::Error spectrogram_pullback(ffi::ThreadPool pool, Input signal, Input window, Input cotangent,
                                ffi::RemainingArgs others, Output output,
                                ffi::Dictionary attributes) {
  return guarded("spectrogram's gradient", signal, [&](auto scalar) {
    pull_back_levels(short_time_of(Kind::kRealToHalf, signal, window, attributes),
                     levels_of(scalar, others, attributes), data(scalar, signal),
                     data(scalar, window), data(scalar, cotangent), data(scalar, *output),
                     workers_on(pool));
  });
}

// With one further operand, the cotangent of the sums, the result is the prediction's gradient.
ffi::Error spectral_distance(ffi::ThreadPool pool, Input prediction, Input window, Input target,
                             Input scales, ffi::RemainingArgs others, Output output,
                             ffi::Dictionary attributes) {
  return guarded("spectral distance", prediction, [&](auto scalar) {
    ShortTime task = short_time_of(Kind::kRealToHalf, prediction, window, attributes);
    task.is_reflected = integer_attribute(attributes, "is_reflected");
    const Comparison<decltype(scalar)> signals{data(scalar, prediction), data(scalar, target),
                                               data(scalar, scales), data(scalar, window)};
    if (others.empty()) {
      compare(task, signals, data(scalar, *output), workers_on(pool));
    } else {
      pull_back_comparison(task, signals, data(scalar, others.get<Input>(0).value()),
                           data(scalar, *output), workers_on(pool));
    }
  });
}

}  // namespace

JFFT_HANDLER(jfft_short_time_v2, short_time,
             with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attrs());

JFFT_HANDLER(jfft_spectrogram_v2, spectrogram,
             with_pool().Arg<Input>().Arg<Input>().RemainingArgs().Ret<ffi::AnyBuffer>().Attrs());

JFFT_HANDLER(jfft_spectrogram_pullback_v1, spectrogram_pullback,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .Attrs());

JFFT_HANDLER(jfft_spectral_distance_v2, spectral_distance,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .Attrs());

}  // namespace jfft
