"""All the rows of the contract, in two tiers.

`PRIMITIVE` rows between them bind every primitive, and get the tests of test_primitives.py on both
lowerings. `COMPOSED` rows are the other public functions, and get those of test_composed.py.
"""

from tests.contract import (
    audio_cases,
    design_cases,
    filter_cases,
    peak_cases,
    response_cases,
    smoothing_cases,
    spectral_cases,
    stream_cases,
    transform_cases,
    wavelet_cases,
    window_cases,
)

PRIMITIVE = [
    *transform_cases.PRIMITIVE,
    *spectral_cases.PRIMITIVE,
    *filter_cases.PRIMITIVE,
    *smoothing_cases.PRIMITIVE,
    *wavelet_cases.PRIMITIVE,
    *audio_cases.PRIMITIVE,
]
COMPOSED = [
    *transform_cases.COMPOSED,
    *spectral_cases.COMPOSED,
    *filter_cases.COMPOSED,
    *smoothing_cases.COMPOSED,
    *peak_cases.COMPOSED,
    *design_cases.COMPOSED,
    *response_cases.COMPOSED,
    *window_cases.COMPOSED,
    *wavelet_cases.COMPOSED,
    *audio_cases.COMPOSED,
    *stream_cases.COMPOSED,
]
CASES = PRIMITIVE + COMPOSED

# Public names that compute no array from the values of another, and have tests of their own.
NOT_ARRAY_FUNCTIONS = {
    *("next_fast_len", "prev_fast_len", "show_config", "accelerate"),
    *("signal.choose_conv_method", "signal.correlation_lags", "wavelets.dwt_max_level"),
    *("stream.Stream", "distributed.frequencies"),
    *("into", "plan", "Plan", "saved_for_backward"),
    *("plan_cache.clear", "plan_cache.info", "plan_cache.resize"),
}
