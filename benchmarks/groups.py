"""The groups that have a speed target, by the names that the command line takes."""

from benchmarks import (
    accelerate,
    cosine,
    exponax_steppers,
    fft,
    filtering,
    filters,
    losses,
    music,
    nufft,
    overhead,
    recursive,
    resampling,
    smoothing,
    stft,
    wavelets,
)

GROUPS = {
    **fft.GROUPS,
    **cosine.GROUPS,
    **filtering.GROUPS,
    **accelerate.GROUPS,
    **exponax_steppers.GROUPS,
    **stft.GROUPS,
    **losses.GROUPS,
    **filters.GROUPS,
    **resampling.GROUPS,
    **recursive.GROUPS,
    **smoothing.GROUPS,
    **wavelets.GROUPS,
    **music.GROUPS,
    **nufft.GROUPS,
    **overhead.GROUPS,
}
