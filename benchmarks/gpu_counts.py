"""Launches, traffic and temporaries on an H100, beside plain JAX. It needs no GPU and no PyTorch.

Run `make gpu-counts`, or `JAX_PLATFORMS=cpu python -m benchmarks.gpu_counts`.
"""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import jax.scipy.fft
import numpy as np
import scipy.signal

import jfft
from benchmarks import h100, plain_jax
from benchmarks.harness import print_row
from jfft import audio, ndimage, signal, wavelets

Function = Callable[..., Any]


class Sizes(NamedTuple):
    batch: int = 16
    samples: int = 160_000
    allpole_samples: int = 48_000
    points: int = 1_000_000
    image: int = 256  # The length of each axis, as for `volume`.
    volume: int = 128


class Target(NamedTuple):
    """The most that a program should cost at the default sizes."""

    launches: int
    traffic: float


class Program(NamedTuple):
    ours: Function
    plain: Function | None  # None where JAX alone has no short way to the same result.
    arguments: list[Any]  # Pytrees of `jax.ShapeDtypeStruct`.
    target: Target | None = None  # Without one, the aim is to be level with plain JAX.


def real(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.float32)


def complex_(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.complex64)


def gradient(program: Program, argnums: tuple[int, ...], target: Target | None = None) -> Program:
    """Differentiate the sum of the squares of the program's result."""

    def of(function: Function) -> Function:
        return jax.grad(lambda *args: (function(*args) ** 2).sum(), argnums)

    return Program(of(program.ours), program.plain and of(program.plain), program.arguments, target)


def recursive_filters(sizes: Sizes) -> dict[str, Program]:
    x = real(sizes.batch, sizes.samples)
    sos, (b, a) = scipy.signal.butter(8, 0.1, output="sos"), scipy.signal.butter(8, 0.2)
    traced = Program(signal.sosfilt, plain_jax.sosfilt, [real(4, 6), x], Target(100, 10))

    def allpole(order: int, target: Target) -> Program:
        shape = sizes.batch, sizes.allpole_samples
        arguments = [real(*shape, order), real(*shape)]
        return Program(signal.allpole, plain_jax.allpole, arguments, target)

    return {
        "sosfilt, concrete": Program(
            functools.partial(signal.sosfilt, sos),
            functools.partial(plain_jax.sosfilt, sos),
            [x],
            Target(16, 6),
        ),
        "sosfilt, traced": traced,
        "sosfilt, gradient": gradient(traced, (0, 1), Target(300, 50)),
        "lfilter, concrete, order 8": Program(
            functools.partial(signal.lfilter, b, a),
            functools.partial(plain_jax.sosfilt, scipy.signal.tf2sos(b, a)),
            [x],
            Target(30, 10),
        ),
        "sosfilt_varying": Program(
            signal.sosfilt_varying, plain_jax.sosfilt, [real(*x.shape, 2, 6), x], Target(500, 32)
        ),
        "allpole, order 16": allpole(16, Target(800, 150)),
        "allpole, order 26": allpole(26, Target(3000, 150)),
    }


def convolutions(sizes: Sizes) -> dict[str, Program]:
    convolve = functools.partial(signal.convolve, axes=-1)
    arguments = [real(sizes.batch, sizes.samples), real(31)]
    direct = Program(functools.partial(convolve, method="direct"), plain_jax.convolve, arguments)
    return {
        "convolve, 31 taps": Program(convolve, plain_jax.convolve, arguments, Target(2, 2)),
        "convolve, taps' gradient": gradient(direct, (1,), Target(20, 12)),
    }


def nuffts(sizes: Sizes) -> dict[str, Program]:
    found = {}
    for modes, target in [
        ((sizes.image,) * 2, Target(20, 103)),
        ((sizes.volume,) * 3, Target(20, 110)),
    ]:
        points = [real(sizes.points)] * len(modes)
        found[f"nufft1, {len(modes)}-D"] = Program(
            functools.partial(jfft.nufft1, modes),
            functools.partial(plain_jax.nufft1, modes),
            [complex_(sizes.points), *points],
            target,
        )
        found[f"nufft2, {len(modes)}-D"] = Program(
            jfft.nufft2, plain_jax.nufft2, [complex_(*modes), *points], target
        )
    return found


def nufft_operators(sizes: Sizes) -> dict[str, Program]:
    points, modes = [real(sizes.points)] * 2, (sizes.image,) * 2

    def of_operator(method: Function, data: jax.ShapeDtypeStruct) -> Program:
        return Program(
            method, None, [jax.eval_shape(functools.partial(jfft.Nufft, modes), *points), data]
        )

    bounds = (-np.pi, np.pi), (-sizes.image / 2, sizes.image / 2)
    type3 = functools.partial(jfft.nufft3, bounds=bounds)
    return {
        "Nufft.adjoint, 2-D": of_operator(jfft.Nufft.adjoint, complex_(sizes.points)),
        "Nufft.normal, 2-D": of_operator(jfft.Nufft.normal, complex_(*modes)),
        "nufft2, 8 x 256^3": Program(
            jfft.nufft2, None, [complex_(8, 256, 256, 256), *points, points[0]]
        ),
        "nufft3, 2-D": Program(type3, None, [complex_(sizes.points), points, points]),
    }


def transforms(sizes: Sizes) -> dict[str, Program]:
    x = real(sizes.batch, sizes.samples)
    bins, volume = complex_(sizes.batch, sizes.samples // 2 + 1), complex_(*(sizes.volume,) * 3)
    return {
        "rfft": Program(jfft.rfft, jnp.fft.rfft, [x]),
        "irfft": Program(jfft.irfft, jnp.fft.irfft, [bins]),
        "fftn": Program(jfft.fftn, jnp.fft.fftn, [volume]),
        "dct": Program(jfft.dct, jax.scipy.fft.dct, [x]),
    }


def spectrograms(sizes: Sizes) -> dict[str, Program]:
    x, n, hop = real(sizes.batch, sizes.samples), 1024, 256
    bands: dict[str, Any] = {"sr": 16_000, "n_fft": n, "n_mels": 80}

    def plain_mel(x: jax.Array) -> jax.Array:
        with jax.ensure_compile_time_eval():
            filters = np.asarray(audio.mel_filters(**bands), x.dtype)
        return plain_jax.melspectrogram(x, filters, n, hop)

    mel = Program(functools.partial(audio.melspectrogram, hop_length=hop, **bands), plain_mel, [x])
    loss = Program(audio.multi_resolution_stft_loss, plain_jax.stft_loss, [x, x])
    return {
        "stft": Program(
            functools.partial(audio.stft, n_fft=n, hop_length=hop),
            functools.partial(plain_jax.stft, n=n, hop=hop),
            [x],
        ),
        "mel": mel,
        "mel, gradient": gradient(mel, (0,)),
        "STFT loss": loss,
        "STFT loss, gradient": gradient(loss, (0,)),
    }


def smoothing(sizes: Sizes) -> dict[str, Program]:
    x, image = real(sizes.batch, sizes.samples), real(*(4 * sizes.image,) * 2)

    def medfilt(size: int) -> Program:
        plain = functools.partial(plain_jax.medfilt, size=size)
        return Program(functools.partial(signal.medfilt, kernel_size=(1, size)), plain, [x])

    return {
        "savgol_filter, 51 taps": Program(lambda x: signal.savgol_filter(x, 51, 3), None, [x]),
        "medfilt, 7": medfilt(7),
        "medfilt, 151": medfilt(151),
        "gaussian_filter, sigma 2": Program(lambda x: ndimage.gaussian_filter(x, 2), None, [image]),
    }


def measurements(sizes: Sizes) -> dict[str, Program]:
    x, row = real(sizes.batch, sizes.samples), real(sizes.samples)
    peaks = functools.partial(signal.find_peaks, distance=50, prominence=1, width=2, size=1000)
    frequencies = np.linspace(0.01, 100, sizes.samples)
    return {
        "find_peaks": Program(jax.vmap(peaks), None, [x]),
        "multitaper": Program(signal.multitaper, None, [x]),
        "lombscargle, even grid": Program(
            functools.partial(signal.lombscargle, freqs=frequencies), None, [row, row]
        ),
    }


def wavelet_transforms(sizes: Sizes) -> dict[str, Program]:
    x, image = real(sizes.batch, sizes.samples), real(*(4 * sizes.image,) * 2)
    filters, scales = real(4, 8), np.arange(1, 101)

    def round_trip(image: jax.Array, filters: jax.Array) -> jax.Array:
        return wavelets.waverec2(wavelets.wavedec2(image, filters, level=2), filters)

    return {
        "wavedec, 5 levels": Program(
            functools.partial(wavelets.wavedec, level=5), None, [x, filters]
        ),
        "wavedec2 and back, 2 levels": Program(round_trip, None, [image, filters]),
        "swt, 3 levels": Program(functools.partial(wavelets.swt, level=3), None, [x, filters]),
        "cwt, 100 scales": Program(
            lambda x: wavelets.cwt(x, scales, "morl"), None, [real(sizes.samples)]
        ),
    }


def audio_models(sizes: Sizes) -> dict[str, Program]:
    x, scalar = real(sizes.batch, sizes.samples), real()

    def of_signal(function: Function, **options: Any) -> Program:
        return Program(functools.partial(function, **options), None, [x])

    def compressor(y: jax.Array, attack: jax.Array) -> jax.Array:
        return audio.compressor(y, sr=16_000, threshold_db=-20, ratio=4, attack=attack, release=0.1)

    svf = Program(functools.partial(signal.svf, fs=16_000), None, [x, x, scalar])
    compressed = Program(compressor, None, [x, scalar])
    return {
        "mel loss, gradient": gradient(
            Program(audio.multi_resolution_mel_loss, None, [x, x]), (0,)
        ),
        "fbank": of_signal(audio.fbank, num_mel_bins=80),
        "cqt": of_signal(audio.cqt),
        "yin": of_signal(audio.yin, fmin=65, fmax=2093),
        "pitch_shift": of_signal(audio.pitch_shift, sr=16_000, n_steps=4),
        "svf": svf,
        "compressor": compressed,
        "compressor, gradient": gradient(compressed, (0, 1)),
    }


def sharded_transforms(sizes: Sizes, mesh: jax.sharding.Mesh) -> dict[str, Program]:
    slabs = jax.NamedSharding(mesh, jax.P(mesh.axis_names))
    return {
        "rfftn on 4 devices": Program(
            functools.partial(jfft.distributed.rfftn, sharding=slabs),
            lambda x: jax.lax.with_sharding_constraint(jnp.fft.rfftn(x), slabs),
            [real(*(2 * sizes.volume,) * 3).update(sharding=slabs)],
        )
    }


def programs(sizes: Sizes, mesh: jax.sharding.Mesh) -> dict[str, Program]:
    """Return the rows of the table. The mesh is an automatic one, for the sharded transform."""
    groups = [recursive_filters, convolutions, nuffts, nufft_operators, transforms, spectrograms]
    groups += [smoothing, measurements, wavelet_transforms, audio_models]
    rows = {name: program for group in groups for name, program in group(sizes).items()}
    return rows | sharded_transforms(sizes, mesh)


def cpu_seconds() -> float:
    """Include the children's, since ptxas runs in processes of its own."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def cells_for(function: Function, arguments: list[jax.ShapeDtypeStruct]) -> list[str]:
    start = cpu_seconds()
    launches, traffic, temporaries = h100.cost(function, *arguments)
    return [
        f"{launches:,}",
        f"{traffic:.1f}",
        f"{temporaries:,.0f}",
        f"{cpu_seconds() - start:.1f}",
    ]


def report() -> None:
    print("\n## Compiled for an H100\n")
    if reason := h100.why_unavailable():
        print(f"Skipped: {reason}")
        return
    print(
        f"Counts from the compiler of JAX {jax.__version__}, and not times: nothing was run. "
        "Each cell is jfft / plain JAX.\nTraffic is in multiples of the arguments and results. "
        "A target is the most launches and traffic.\n"
    )
    columns = ["Launches", "Traffic", "Temporaries, MB", "Compile, CPU s", "Target"]
    print_row("Program", [f"{column:>15}" for column in columns])
    print_row("-" * 28, ["-" * 14 + ":"] * len(columns))
    for name, program in programs(Sizes(), h100.mesh(jax.sharding.AxisType.Auto, slab=4)).items():
        sides = [cells_for(f, program.arguments) for f in (program.ours, program.plain) if f]
        aim = "level" if program.plain else ""
        target = "{:,}; {}".format(*program.target) if program.target else aim
        cells = [*map(" / ".join, zip(*sides, strict=True)), target]
        print_row(name, [f"{cell:>15}" for cell in cells])


if __name__ == "__main__":
    report()
