"""The static description of a filter bank, and of how its signal continues past its ends."""

import dataclasses
import functools

import numpy as np


@dataclasses.dataclass(frozen=True)
class Bank:
    """Output i of a band is the sum over k of `taps[k] * extended[step * i + k - lead]`."""

    axis: int  # Counted from the back, so that `vmap` leaves it as it is.
    length: int  # Of the signal.
    outputs: int  # The length of each band.
    taps: int
    step: int  # 1 or 2. It divides the number of taps.
    lead: int
    mode: str  # PyWavelets' name for the extension.

    @property
    def reach(self) -> int:
        """The number of samples that are read, from `-lead` on."""
        return self.step * (self.outputs - 1) + self.taps

    @property
    def trail(self) -> int:
        """The number of samples that are read past the end."""
        return self.reach - self.lead - self.length

    @property
    def terms(self) -> np.ndarray:
        """Rows (position, index, weight): the extension there has that multiple of that sample."""
        return _terms(self.length, self.lead, self.trail, self.mode)


@functools.lru_cache(maxsize=256)
def _terms(length: int, before: int, after: int, mode: str) -> np.ndarray:
    # The margins read only samples near the ends, so a shorter signal gives the same terms.
    kept = min(length, 2 * max(before, after) + 4 + length % 2)
    matrix = _extended(np.eye(kept, dtype=np.int64), before, after, mode)
    matrix[before : before + kept] = 0
    rows, columns = np.nonzero(matrix)
    places = np.stack([rows - before, columns], 1)
    places[2 * places >= kept] += length - kept
    return np.column_stack([places, matrix[rows, columns]])


_NUMPY_MODES = {"zero": "constant", "constant": "edge", "periodic": "wrap"}


def _extended(rows: np.ndarray, before: int, after: int, mode: str) -> np.ndarray:
    n, widths = len(rows), [(before, after), (0, 0)]
    positions = np.arange(-before, n + after)[:, None]
    if mode == "periodization":  # An odd length is first made even by repeating the last sample.
        return rows[np.minimum(positions[:, 0] % (n + n % 2), n - 1)]
    if mode == "antisymmetric":
        return np.pad(rows, widths, "symmetric") * (1 - 2 * (positions // n % 2))
    if mode == "antireflect":
        return np.pad(rows, widths, "reflect", reflect_type="odd")
    if mode == "smooth":
        slopes = np.diff(rows, axis=0) if n > 1 else 0 * rows
        lines = np.minimum(positions, 0) * slopes[0] + np.maximum(positions + 1 - n, 0) * slopes[-1]
        return np.pad(rows, widths, "edge") + lines
    return np.pad(rows, widths, _NUMPY_MODES.get(mode, mode))  # type: ignore[call-overload]
