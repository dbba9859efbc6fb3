// The XLA handler of the phase vocoder.
#include "support/handler.h"
#include "vocoder/vocoder.h"

namespace jfft {
namespace {

ffi::Error vocoder(ffi::ThreadPool pool, Input spectra, Output result, double rate) {
  return guarded("phase vocoder", spectra, [&](auto scalar) {
    const Vocoder task{size_of(spectra, 0, -1), last_size(spectra), last_size(*result), rate};
    stretch(task, data(scalar, spectra), data(scalar, *result), workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_vocoder_v1, vocoder,
             with_pool().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<double>("rate"));

}  // namespace jfft
