"""The rows for smoothing, in `jfft.signal` and `jfft.ndimage`."""

from tests.contract.case import Argument, Case, chained, near, unbatched

SIGNAL, IMAGE, WEIGHTS = Argument((24,)), Argument((6, 7)), unbatched(4)

PRIMITIVE = [
    # A shorter window would go by a sorting network, and not by the kernel.
    Case("ndimage.median_filter", Argument((40,)), size=29, axes=1, mode="nearest"),
]

COMPOSED = [
    Case("signal.medfilt", SIGNAL, kernel_size=(1, 5)),
    Case("signal.medfilt2d", unbatched(6, 7)),
    chained("signal.savgol_filter", SIGNAL, 7, 3, deriv=1, delta=near(2, within=0.5)),
    chained(
        "signal.savgol_coeffs", 7, 3, deriv=2, delta=near(2, within=0.5), returns_default_float=True
    ),
    chained("signal.wiener", unbatched(6, 7), mysize=(2, 3)),
    chained("ndimage.gaussian_filter", IMAGE, near(1, 2, within=0.3), radius=3, axes=(1, 2)),
    chained("ndimage.gaussian_filter1d", SIGNAL, near(2, within=0.3), order=1, radius=5),
    chained("ndimage.uniform_filter", IMAGE, size=3, axes=(1, 2), mode="wrap", is_linear=True),
    chained("ndimage.uniform_filter1d", SIGNAL, size=4, mode="constant", cval=unbatched()),
    chained("ndimage.convolve1d", SIGNAL, WEIGHTS, mode="mirror"),
    chained("ndimage.correlate1d", SIGNAL, unbatched(4, kind=complex), origin=-1),
    chained("ndimage.fourier_shift", unbatched(6, 7, kind=complex), unbatched(2)),
]
