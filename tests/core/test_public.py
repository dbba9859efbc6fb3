"""The decorator that names a public function in errors and warnings."""

import concurrent.futures
import inspect
import pickle
import threading
import typing

import cloudpickle
import jax
import jax.numpy as jnp
import pytest

import jfft
from jfft._core.errors import PUBLIC_NAME

TRANSFORM = jfft.signal.ShortTimeFFT([1.0, 2.0, 2.0, 1.0], 2, 1.0)

MISTAKES = {
    "jfft.fft": lambda: jfft.fft([1.0], n=0),
    "jfft.planar.rfft2": lambda: jfft.planar.rfft2([1.0]),
    "jfft.signal.hilbert": lambda: jax.jit(jfft.signal.hilbert)(jnp.ones(4, complex)),
    "jfft.signal.resample_poly": lambda: jfft.signal.resample_poly([1.0], 2, 3, window="none"),
    "jfft.signal.ShortTimeFFT": lambda: jfft.signal.ShortTimeFFT([1.0], 0, 1.0),
    "jfft.signal.ShortTimeFFT.stft": lambda: TRANSFORM.stft([1.0]),
    "jfft.stream.stft": lambda: jfft.stream.stft(8, 2).init(jnp.ones(3)),
    "jfft.plan(rfft)": lambda: jfft.plan(jfft.rfft, jnp.ones(4))(jnp.ones(5)),
    "jfft.plan_cache.resize": lambda: jfft.plan_cache.resize(-1),
    "jfft.irfft": lambda: jfft.into(jnp.ones(4), lambda x: jfft.irfft(x, 0), jnp.ones(4)),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_an_error_names_the_innermost_public_call(name):
    with pytest.raises((TypeError, ValueError)) as caught:
        MISTAKES[name]()
    assert str(caught.value).startswith(f"{name}: ")
    assert PUBLIC_NAME.get() == "jfft"


def test_a_warning_names_the_function_and_points_at_its_caller():
    with pytest.warns(UserWarning, match=r"^jfft\.signal\.welch: nperseg is 256") as caught:
        jfft.signal.welch(jnp.arange(16.0))
    assert caught[0].filename == __file__


def test_an_error_of_a_users_function_is_left_as_it_is():
    def fail(frames):
        raise ValueError("mine")

    with pytest.raises(ValueError, match=r"^mine$"):
        jfft.signal.welch(jnp.arange(16.0), nperseg=8, detrend=fail)


def test_threads_keep_their_own_names():
    both_inside = threading.Barrier(2, timeout=60)

    def wrong_window(size):
        both_inside.wait()
        return jnp.ones(size + 1)

    def message_of(function, *args, **options):
        with pytest.raises(ValueError, match="window has length") as caught:
            function(*args, window=wrong_window, **options)
        return str(caught.value).partition(":")[0]

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        first = pool.submit(message_of, jfft.stream.stft, 8)
        second = pool.submit(message_of, jfft.audio.stft, jnp.ones(32), n_fft=8)
    assert (first.result(), second.result()) == ("jfft.stream.stft", "jfft.audio.stft")


def test_jit_finds_static_arguments_by_name_and_pickle_finds_the_function():
    assert jax.jit(jfft.rfft, static_argnames="n")(jnp.ones(4), 8).shape == (5,)
    assert pickle.loads(pickle.dumps(jfft.signal.hilbert)) is jfft.signal.hilbert


def test_introspection_sees_through_the_decorator():
    assert inspect.getfullargspec(jfft.fft).args == ["x", "n", "axis", "norm"]
    assert (jfft.fft.__defaults__, jfft.fft.__kwdefaults__) == ((None, -1, None), {"out": None})
    assert typing.get_type_hints(jfft.fft)["return"] is jax.Array
    assert typing.get_type_hints(jfft.signal.ShortTimeFFT)["win"] is jax.Array


def test_cloudpickle_copies_a_class_method():
    from_window = pickle.loads(cloudpickle.dumps(jfft.signal.ShortTimeFFT.from_window))
    assert from_window("hann", 1.0, 8, 6).hop == 2
