"""Window functions, with the arguments and results of `scipy.signal.windows`."""

from jfft.signal._design.windows import get_window
from jfft.signal.windows._cosine_sums import (
    blackman,
    blackmanharris,
    flattop,
    hamming,
    hann,
    nuttall,
)
from jfft.signal.windows._dpss import dpss
from jfft.signal.windows._shaped import (
    chebwin,
    exponential,
    gaussian,
    general_cosine,
    general_gaussian,
    general_hamming,
    kaiser,
    kaiser_bessel_derived,
    taylor,
    tukey,
)
from jfft.signal.windows._tapers import (
    barthann,
    bartlett,
    bohman,
    boxcar,
    cosine,
    lanczos,
    parzen,
    triang,
)

__all__ = [
    "barthann",
    "bartlett",
    "blackman",
    "blackmanharris",
    "bohman",
    "boxcar",
    "chebwin",
    "cosine",
    "dpss",
    "exponential",
    "flattop",
    "gaussian",
    "general_cosine",
    "general_gaussian",
    "general_hamming",
    "get_window",
    "hamming",
    "hann",
    "kaiser",
    "kaiser_bessel_derived",
    "lanczos",
    "nuttall",
    "parzen",
    "taylor",
    "triang",
    "tukey",
]
