"""The sizes of a polyphase finite filter, and which taps and samples each output reads."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True)
class Fir:
    """The lengths of h, x and y, and the offset and rates, of the form in `fir.py`.

    Outputs come in rounds of `up`. Output p of round q is the sum over t of

        h[phases[p] + up t] x[newest[p] + down q - t].
    """

    taps: int
    inputs: int
    outputs: int
    offset: int = 0
    up: int = 1
    down: int = 1

    @property
    def adjoint(self) -> "Fir":
        """The filter that maps y to x, when it is given the taps in reverse."""
        offset = self.taps - 1 - self.offset
        return Fir(self.taps, self.outputs, self.inputs, offset, self.down, self.up)

    @property
    def rounds(self) -> int:
        return -(-self.outputs // self.up)

    @property
    def depth(self) -> int:
        """The number of taps in the longest phase."""
        return -(-self.taps // self.up)

    @property
    def period(self) -> int:
        """The width of the table of taps. One column of zeros serves all phases with no tap."""
        return min(self.up, self.taps + 1)

    @property
    def phases(self) -> np.ndarray:
        """The column of that table for each output of a round."""
        return np.minimum(self._positions % self.up, self.period - 1)

    @property
    def newest(self) -> np.ndarray:
        """The last sample that each output of the first round reads."""
        return self._positions // self.up

    @property
    def _positions(self) -> np.ndarray:
        return self.offset + self.down * np.arange(min(self.up, self.outputs))
