// From spectra to a signal.
#include "dft/columns.h"
#include "short_time/frames.h"
#include "short_time/overlap_add.h"

namespace jfft {

template <class T>
void synthesize(const ShortTime& task, const T* spectra, const T* window, T* signal,
                const Workers& workers) {
  const Frames<T> frames(task);
  const LanePlan<T>& plan = frames.plan();
  const size_t vectors = panel_vectors<T>(plan.work_vectors());
  const size_t row_scalars = task.spec.input_scalars() * task.frames;
  const auto add = [&](size_t row, size_t first, size_t count, Vector<T>* work, T* sums) {
    const Panel panel{count, 2 * task.frames, plan.work_vectors(), false};
    load_columns(spectra + row * row_scalars + 2 * first, panel, plan.inputs(), work);
    for (size_t done = 0; done < count; done += kLanes<T>) {
      frames.synthesize(work + done / kLanes<T> * plan.work_vectors(), window + task.window_of(row),
                        std::min(kLanes<T>, count - done), sums + done * task.hop);
    }
  };
  overlap_add(task, vectors * kLanes<T>, vectors * plan.work_vectors(), signal, workers, add);
}

template void synthesize(const ShortTime&, const float*, const float*, float*, const Workers&);
template void synthesize(const ShortTime&, const double*, const double*, double*, const Workers&);

}  // namespace jfft
