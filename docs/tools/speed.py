"""Makes the tables of the performance pages from the runs in benchmarks/runs."""

from pathlib import Path
from typing import NamedTuple

from benchmarks import results
from benchmarks.results import HELD_TO_AVX2, Run, Table, markdown_table

RUNS = Path(__file__).parents[2] / "benchmarks" / "runs"


class Series(NamedTuple):
    """The groups that have a target, as measured with one JAX and one build of the kernels."""

    label: str
    groups: dict[str, Table]


def runs() -> list[Run]:
    """Return the run on the oldest JAX, which has every table, and then that on the newest."""
    return [results.load(RUNS / f"{name}.jsonl") for name in ("oldest", "newest")]


def every_series() -> list[Series]:
    found = []
    for run in runs():
        groups = {title: table for title, table in run.tables.items() if table.target}
        widest = {t: table for t, table in groups.items() if not t.endswith(HELD_TO_AVX2)}
        held = {t: groups[t + HELD_TO_AVX2] for t in widest if t + HELD_TO_AVX2 in groups}
        label = f"JAX {run.setup['jax']}"
        found += [Series(label, widest), Series(label + HELD_TO_AVX2, held)]
    return [series for series in found if series.groups]


def summary() -> str:
    series = every_series()
    rows = [
        [
            title,
            results.target_cell(table),
            *(results.outcome_cell(each.groups[title]) for each in series),
        ]
        for title, table in series[0].groups.items()
    ]
    return markdown_table(["Group", "Target", *(each.label for each in series)], rows)


def shortfalls() -> str:
    """List each row that is slower than a peer, or under its group's floor, in some series."""
    series = every_series()
    rows = []
    for title, table in series[0].groups.items():
        floor = max(table.least or 0, 1)
        for label in table.rows:
            ratios = [each.groups[title].ratios[label] for each in series]
            if min(ratios) < floor:
                rows.append([f"{title}: {label}", f"{floor:g}", *(f"{r:.2f}" for r in ratios)])
    return markdown_table(["Row", "Floor", *(each.label for each in series)], rows)


def setups() -> str:
    oldest, newest = (run.setup for run in runs())
    rows = [f"| {name} | {oldest[name]} | {newest[name]} |" for name in oldest]
    return "\n".join(["| | Oldest JAX | Newest JAX |", "|---|---|---|", *rows])


def tables() -> dict[str, str]:
    """Return the text of each generated part, by its name."""
    rows = {
        title: table.markdown()
        for title, table in runs()[0].tables.items()
        if not title.endswith(HELD_TO_AVX2)
    }
    return {"summary": summary(), "shortfalls": shortfalls(), "setups": setups(), **rows}
