"""The names of `scipy.signal` that jfft does not implement: SciPy's own object, or where to go."""

# These plan a filter or check a setting. They read no signal, and have no useful derivative.
FROM_SCIPY = (
    # Orders and specifications.
    *("buttord", "cheb1ord", "cheb2ord", "ellipord", "band_stop_obj", "iirdesign"),
    *("kaiserord", "kaiser_atten", "kaiser_beta", "findfreqs"),
    # Designs by search or by factoring.
    *("remez", "minimum_phase", "gammatone", "max_len_seq"),
    # Analog prototypes, and their moves to a band.
    *("buttap", "cheb1ap", "cheb2ap", "ellipap", "besselap"),
    *("lp2lp", "lp2hp", "lp2bp", "lp2bs", "lp2lp_zpk", "lp2hp_zpk", "lp2bp_zpk", "lp2bs_zpk"),
    # Conversions that find or pair roots.
    *("tf2zpk", "tf2sos", "zpk2sos", "sos2zpk", "normalize", "BadCoefficients"),
    *("residue", "residuez", "invres", "invresz", "unique_roots"),
    *("tf2ss", "ss2tf", "zpk2ss", "ss2zpk", "abcd_normalize", "cont2discrete"),
    # Checks of a window and its overlap.
    *("check_COLA", "check_NOLA"),
)

_NEAREST = {
    **dict.fromkeys(["dlsim", "dimpulse", "dstep"], "jfft.signal.lfilter"),
    **dict.fromkeys(["lsim", "impulse", "step"], "jfft.signal.lfilter after bilinear"),
    **dict.fromkeys(["bode", "freqresp"], "jfft.signal.freqs"),
    **dict.fromkeys(["dbode", "dfreqresp"], "jfft.signal.freqz"),
    "find_peaks_cwt": "jfft.signal.find_peaks after jfft.ndimage.gaussian_filter1d",
    "order_filter": "jfft.ndimage.median_filter",
    "sepfir2d": "jfft.ndimage.convolve1d along each axis",
    "firwin_2d": "the outer product of two results of jfft.signal.firwin",
    "sweep_poly": "jfft.signal.chirp",
    "closest_STFT_dual_window": "jfft.signal.ShortTimeFFT.dual_win",
}


def look_up(name: str) -> object:
    """Return a name of `FROM_SCIPY`, or raise an `AttributeError` that says where to go."""
    missing = f"module 'jfft.signal' has no attribute {name!r}"
    if name.startswith("_"):  # Tools probe for such names, and should not have to wait for SciPy.
        raise AttributeError(missing)
    import scipy.signal  # It takes longer to import than all of jfft.

    if name in FROM_SCIPY:
        return getattr(scipy.signal, name)
    if name in scipy.signal.__all__:
        missing += f". Call scipy.signal.{name}, which takes NumPy arrays and has no gradients."
        if name in _NEAREST:
            missing += f" The nearest in jfft is {_NEAREST[name]}."
    elif name in scipy.signal.windows.__all__:
        missing += f". It is jfft.signal.windows.{name}."
    raise AttributeError(missing)
