// Filters one array of two or more axes.
//
// Each slice along the first axis is transformed along the others, from the last inwards, while it
// is in cache. The columns along the first axis then make a round trip, and the slices are
// transformed back. Only slices that hold samples, or that are kept, are ever transformed.
//
// The spectra are kept in the output if they fit. The half spectrum of a real row is one bin too
// long for that, so the Nyquist bins go to a small array of their own. There they are a complex
// signal with one axis fewer, which is filtered apart.
#pragma once

#include <algorithm>
#include <vector>

#include "dft/rows.h"
#include "fourier_filter/round_trip.h"

namespace jfft {

template <class T>
class Volume {
 public:
  explicit Volume(const FourierFilter& filter)
      : filter_(filter), axes_(filter.axes), trip_(axes_.front(), false, filter.sign) {
    const FilterAxis &first = axes_.front(), &last = axes_.back();
    const size_t sample = filter.scalars_per_sample();
    // From the last axis outwards.
    Strides strides{sample * last.inputs, sample * last.outputs, 1};
    for (size_t axis = axes_.size() - 1; axis-- > 0;) {
      strides_.insert(strides_.begin(), strides);
      strides = {strides.input * axes_[axis].inputs, strides.output * axes_[axis].outputs,
                 strides.rows * axes_[axis].length};
    }
    whole_ = strides;
    rows_ = std::max(first.inputs, first.outputs) * strides_[0].rows;

    const auto is_whole = [](const FilterAxis& axis) { return axis.is_whole(); };
    const bool is_alike =
        first.inputs == first.outputs && std::all_of(axes_.begin() + 1, axes_.end(), is_whole);
    const bool is_large = whole_.input * sizeof(T) > kCachedMatrixBytes;
    splits_off_nyquist_ = is_alike && filter.is_real && last.length % 2 == 0 && is_large;
    fits_output_ = filter.is_real ? splits_off_nyquist_ : is_alike;
    row_scalars_ = 2 * (filter.last_bins() - splits_off_nyquist_);

    for (size_t axis = 1; axis < axes_.size(); ++axis) {
      const bool is_last = axis + 1 == axes_.size(), is_real = is_last && filter.is_real;
      forward_.emplace_back(forward_spec(is_real, axes_[axis].length, filter.sign));
      inverse_.emplace_back(inverse_spec(is_real, axes_[axis].length, filter.sign));
      forward_.back().pad_after((is_real ? 1 : 2) * axes_[axis].inputs);
      inverse_.back().crop_to((is_real ? 1 : 2) * axes_[axis].outputs);
    }
    forward_.back().crop_to(row_scalars_);
    inverse_.back().pad_after(row_scalars_);
  }

  // Filters that signal of the batch.
  void run(size_t signal, const T* input, Response<T> responses, T* output,
           const Workers& workers) const {
    input += signal * whole_.input;
    output += signal * whole_.output;
    const Response<T> response =
        responses.from(filter_.response_of(signal) * whole_.rows * filter_.last_bins());
    const Scratch scratch(fits_output_ ? 0 : bytes());
    const Scratch nyquist(splits_off_nyquist_ ? rows_ * sizeof(Complex<T>) : 0);
    const Spectra spectra{fits_output_ ? output : scratch.as<T>(), nyquist.as<T>()};
    transform_slices(0, input, spectra, 0, workers);
    filter_columns(spectra.bins, response, workers);
    if (splits_off_nyquist_) filter_nyquist(spectra.nyquist, response, workers);
    invert_slices(0, spectra, 0, output, workers);
  }

  size_t bytes() const { return rows_ * row_scalars_ * sizeof(T); }

 private:
  // From one slice along an axis to the next: in scalars, and in rows of the spectra.
  struct Strides {
    size_t input, output, rows;
  };

  struct Spectra {
    T *bins, *nyquist;
  };

  // Transforms the slices along `axis` that hold samples. Their spectra start at that row.
  void transform_slices(size_t axis, const T* input, Spectra spectra, size_t row,
                        const Workers& workers) const {
    const Strides& strides = strides_[axis];
    const PartialPlan<T>& plan = forward_[axis];
    if (axis + 2 == axes_.size()) {
      const RowPass<T> pass{input, strides.input, spectra.bins + row * row_scalars_, row_scalars_};
      const auto transform = [&](size_t first, size_t count, Vector<T>* work, Prefetcher& ahead) {
        plan.run(work, ahead);
        for (size_t lane = 0; splits_off_nyquist_ && lane < count; ++lane) {
          spectra.nyquist[2 * (row + first + lane)] =
              work[plan.whole().outputs()[row_scalars_]][lane];
          spectra.nyquist[2 * (row + first + lane) + 1] = 0;
        }
      };
      return for_each_vector_of_rows(plan, pass, axes_[axis].inputs, T{1}, workers, transform);
    }
    workers.for_each_item(
        axes_[axis].inputs, slice_bytes(axis), [&](size_t i, const Workers& within) {
          const size_t start = row + i * strides.rows;
          transform_slices(axis + 1, input + i * strides.input, spectra, start, within);
          transform_in_place(plan, axis + 1, spectra.bins + start * row_scalars_, 1, within);
        });
  }

  // Transforms back the slices along `axis` that are kept.
  void invert_slices(size_t axis, Spectra spectra, size_t row, T* output,
                     const Workers& workers) const {
    const Strides& strides = strides_[axis];
    const PartialPlan<T>& plan = inverse_[axis];
    const T scale = T{1} / axes_[axis + 1].length;
    if (axis + 2 == axes_.size()) {
      const RowPass<T> pass{spectra.bins + row * row_scalars_, row_scalars_, output,
                            strides.output};
      const auto invert = [&](size_t first, size_t count, Vector<T>* work, Prefetcher& ahead) {
        if (!splits_off_nyquist_) return plan.run(work, ahead);
        Vector<T> nyquist{};
        for (size_t lane = 0; lane < count; ++lane) {
          nyquist[lane] = spectra.nyquist[2 * (row + first + lane)];
        }
        work[plan.whole().inputs()[row_scalars_]] = nyquist;
        plan.whole().run(work, ahead);
      };
      return for_each_vector_of_rows(plan, pass, axes_[axis].outputs, scale, workers, invert);
    }
    workers.for_each_item(
        axes_[axis].outputs, slice_bytes(axis), [&](size_t i, const Workers& within) {
          const size_t start = row + i * strides.rows;
          transform_in_place(plan, axis + 1, spectra.bins + start * row_scalars_, scale, within);
          invert_slices(axis + 1, spectra, start, output + i * strides.output, within);
        });
  }

  size_t slice_bytes(size_t axis) const { return strides_[axis].rows * row_scalars_ * sizeof(T); }

  void transform_in_place(const PartialPlan<T>& plan, size_t axis, T* matrix, T scale,
                          const Workers& workers) const {
    const size_t stride = strides_[axis].rows * row_scalars_;
    transform_partly(plan, matrix, matrix, {stride / 2, stride, false}, scale, workers, nullptr);
  }

  void filter_columns(T* spectra, Response<T> response, const Workers& workers) const {
    // A panel stays within a run of columns, along which the response has no bin to skip.
    const size_t rows = strides_[0].rows, stride = rows * row_scalars_, bins = filter_.last_bins();
    const size_t runs = splits_off_nyquist_ ? rows : 1, run = stride / 2 / runs;
    const Panels<T> panels(runs, run, trip_.bins() * stride * sizeof(T), trip_.array_vectors());
    panels.for_each(
        workers, nullptr, 1,
        [&](size_t index, size_t first, size_t count, Vector<T>* work, Prefetcher& ahead) {
          T* columns = spectra + 2 * (index * run + first);
          const Panel panel{count, stride, trip_.array_vectors(), false};
          load_columns(columns, panel, trip_.inputs(), work);
          trip_.run(work, count, ahead, [&] {
            const ResponseMatrix<T> factors{response, index * bins + first, rows * bins};
            trip_.multiply_panel(work, count, 0, trip_.bins(), factors);
          });
          store_columns(columns, panel, trip_.outputs(), work, T{1} / trip_.bins());
        });
  }

  void filter_nyquist(T* signal, Response<T> response, const Workers& workers) const {
    const size_t bins = filter_.last_bins();
    const Scratch scratch(whole_.rows * sizeof(Complex<T>));
    Complex<T>* factors = scratch.as<Complex<T>>();
    for (size_t row = 0; row < whole_.rows; ++row) factors[row] = response[row * bins + bins - 1];
    const FourierFilter outer{{axes_.begin(), axes_.end() - 1}, false, filter_.sign, {}, {}, false};
    run_fourier_filter(outer, signal, &factors->re, signal, workers);
  }

  const FourierFilter& filter_;
  const std::vector<FilterAxis>& axes_;
  RoundTrip<T> trip_;
  std::vector<PartialPlan<T>> forward_, inverse_;  // For each axis but the first.
  std::vector<Strides> strides_;                   // For each axis but the last.
  Strides whole_;                                  // From one signal to the next.
  size_t rows_, row_scalars_;                      // Of the spectra that are stored.
  bool splits_off_nyquist_, fits_output_;
};

}  // namespace jfft
