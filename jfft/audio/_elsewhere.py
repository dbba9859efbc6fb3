"""Says where to go for a name of librosa that jfft lacks, or has in another place."""

_ADVICE = {
    "feature": "Features are directly in jfft.audio, as in jfft.audio.mfcc.",
    "effects": "Effects are directly in jfft.audio, as in jfft.audio.time_stretch.",
    "filters": "librosa.filters.mel is jfft.audio.mel_filters.",
    "magphase": "Call jfft.magnitude, and jfft.phase for the angle.",
}
_OTHERWISE = "If librosa has it, call librosa's, which takes NumPy arrays and has no gradients."


def missing(name: str) -> AttributeError:
    advice = _ADVICE.get(name, _OTHERWISE)
    return AttributeError(f"module 'jfft.audio' has no attribute {name!r}. {advice}")
