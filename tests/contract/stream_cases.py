"""The rows for streams. Two chunks, joined, are compared with the start of one pass."""

import jax.numpy as jnp
import numpy as np
import scipy.signal

from jfft import stream
from tests.contract.audio_cases import by_itself
from tests.contract.case import Argument, chained, imported, unbatched
from tests.contract.spectral_cases import melspectrogram

SIGNAL, SPECTRA = Argument((30,)), Argument((5, 6), kind=complex)
TAPS = unbatched(8)
WINDOW = unbatched(8, into_domain=lambda x: 2 + np.tanh(x))
GRID = {"n_fft": 8, "hop_length": 3}


def stream_case(name, chunk, *, outputs, one_pass, **options):
    """`outputs` is how many the chunks give after the latency."""

    def in_two_chunks(first, second, **options):
        operation = getattr(stream, name)(**options)
        state, early = operation.step(operation.init(first), first)
        _, late = operation.step(state, second)
        return jnp.concatenate([early, late], -1)[..., operation.latency :]

    def reference(*chunks, **options):
        return one_pass(np.concatenate(chunks, -1), **options)[..., :outputs]

    return chained(
        f"stream.{name}", chunk, chunk, call=in_two_chunks, reference=reference, **options
    )


def convolve(x, h):
    return scipy.signal.lfilter(h, 1, x)


def resample_poly(x, **options):
    return scipy.signal.resample_poly(x, axis=-1, **options)


COMPOSED = [
    stream_case(
        "resample",
        Argument((90,)),
        orig_sr=2,
        target_sr=1,
        outputs=21,
        one_pass=by_itself("resample"),
    ),
    stream_case(
        "melspectrogram", SIGNAL, sr=4000, n_mels=3, **GRID, outputs=19, one_pass=melspectrogram
    ),
    stream_case("convolve", SIGNAL, h=TAPS, outputs=60, one_pass=convolve),
    stream_case(
        "resample_poly", SIGNAL, up=2, down=3, window=TAPS, outputs=39, one_pass=resample_poly
    ),
    stream_case(
        "stft", SIGNAL, window=WINDOW, **GRID, outputs=19, one_pass=imported("librosa:stft")
    ),
    stream_case(
        "istft", SPECTRA, window=WINDOW, **GRID, outputs=32, one_pass=imported("librosa:istft")
    ),
]
