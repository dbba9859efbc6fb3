"""The tables of a benchmark run, and the file that holds them. This imports no peer."""

import dataclasses
import json
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

OURS, FLOOR = "jfft", "copy"
HELD_TO_AVX2 = ", AVX2"  # Ends the title of a group that was repeated with the narrower kernels.


def markdown_row(label: str, cells: Iterable[str], width: int = 28) -> str:
    return f"| {label:<{width}} | " + " | ".join(f"{cell:>8}" for cell in cells) + " |"


def markdown_table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose first column holds labels, and whose others are aligned right."""
    width = max(len(row[0]) for row in (columns, *rows))
    rule = ["-" * width, *["-------:"] * (len(columns) - 1)]
    return "\n".join(markdown_row(row[0], row[1:], width) for row in (columns, rule, *rows))


def three_digits(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclasses.dataclass
class Table:
    """The figures of one report. A table with a target has a column named "ratio"."""

    title: str
    columns: list[str]  # The first stands over the rows' labels.
    rows: dict[str, list[float | None]] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    target: float | None = None  # For the geometric mean of the ratios.
    least: float | None = None  # For each ratio.

    def add(self, label: str, values: Iterable[float | None]) -> None:
        if label in self.rows:
            raise ValueError(f"{self.title} has two rows named {label!r}")
        self.rows[label] = [None if value is None else float(f"{value:.4g}") for value in values]

    @property
    def ratios(self) -> dict[str, float]:
        column = self.columns.index("ratio") - 1
        return {label: values[column] for label, values in self.rows.items()}

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(self.ratios.values())

    @property
    def lowest(self) -> float:
        return min(self.ratios.values())

    @property
    def is_met(self) -> bool:
        return self.mean >= self.target and self.lowest >= (self.least or 0)

    def markdown(self) -> str:
        rows = [[label, *map(three_digits, values)] for label, values in self.rows.items()]
        return "\n\n".join([markdown_table(self.columns, rows), *self.notes])


def target_cell(table: Table) -> str:
    return f"{table.target:g}" + (f" ({table.least:g})" if table.least else "")


def outcome_cell(table: Table) -> str:
    return f"{table.mean:.2f} ({table.lowest:.2f})" + ("" if table.is_met else ", MISSED")


class Run(NamedTuple):
    """What was measured with one machine and one set of versions."""

    setup: dict[str, str]
    tables: dict[str, Table]


def load(path: Path) -> Run:
    setup, *tables = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return Run(setup, {table["title"]: Table(**table) for table in tables})


def save(path: Path, run: Run) -> None:
    """Write JSON Lines: the setup, and then one table to a line."""
    records = [run.setup, *map(dataclasses.asdict, run.tables.values())]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
