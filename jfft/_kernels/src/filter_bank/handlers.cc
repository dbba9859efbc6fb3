// The XLA handlers of the filter bank and of its transpose.
#include "filter_bank/filter_bank.h"
#include "support/handler.h"

namespace jfft {
namespace {

// If the taps have batch axes, which a partitioner needs, they are the same for every signal.
BandSplit bank_of(const Input& taps, const Input& signal, const Input& band,
                  const ffi::Dictionary& attributes) {
  const int64_t axis = integer_attribute(attributes, "axis"), rank = signal.dimensions().size();
  BandSplit bank{int64_t(size_of(signal, 0, axis)),
                 signal.dimensions()[axis],
                 band.dimensions()[axis],
                 int64_t(size_of(signal, axis + 1, rank)) * (is_real(signal) ? 1 : 2),
                 int64_t(size_of(taps, -2, -1)),
                 int64_t(last_size(taps)),
                 integer_attribute(attributes, "step"),
                 integer_attribute(attributes, "lead"),
                 {}};
  const auto terms = attributes.get<ffi::Span<const int64_t>>("terms").value();
  for (size_t i = 0; i < terms.size(); i += 3) {
    bank.terms.push_back({terms[i], terms[i + 1], terms[i + 2]});
  }
  return bank;
}

ffi::Error bank_analysis(ffi::ThreadPool pool, Input taps, Input signal, ffi::RemainingRets bands,
                         ffi::Dictionary attributes) {
  return guarded("filter bank", signal, [&](auto scalar) {
    const Input first = *bands.get<Input>(0).value();
    const Input last = *bands.get<Input>(bands.size() - 1).value();
    split_into_bands(bank_of(taps, signal, first, attributes), data(scalar, taps),
                     data(scalar, signal), {data(scalar, first), data(scalar, last)},
                     workers_on(pool));
  });
}

ffi::Error bank_synthesis(ffi::ThreadPool pool, Input taps, ffi::RemainingArgs bands, Output signal,
                          ffi::Dictionary attributes) {
  return guarded("filter bank", *signal, [&](auto scalar) {
    const Input first = bands.get<Input>(0).value();
    const Input last = bands.get<Input>(bands.size() - 1).value();
    merge_bands(bank_of(taps, *signal, first, attributes), data(scalar, taps),
                {data(scalar, first), data(scalar, last)}, data(scalar, *signal), workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_bank_analysis_v1, bank_analysis,
             with_pool().Arg<Input>().Arg<Input>().RemainingRets().Attrs());

JFFT_HANDLER(jfft_bank_synthesis_v1, bank_synthesis,
             with_pool().Arg<Input>().RemainingArgs().Ret<ffi::AnyBuffer>().Attrs());

}  // namespace jfft
