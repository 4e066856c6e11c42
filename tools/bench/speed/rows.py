"""A result, and the table of them all."""

from collections.abc import Sequence
from typing import NamedTuple


class Row(NamedTuple):
    name: str
    ours: float
    unit: str
    baseline: str = ""
    theirs: float | None = None  # None: it was not measured
    at_least: float | None = None  # The goal is for ours divided by theirs or, without a baseline, for ours itself.
    at_most: float | None = None
    is_speed: bool = False  # The two are times, and the ratio is theirs divided by ours.

    @property
    def ratio(self) -> float | None:
        return (self.ours / self.theirs) ** (-1 if self.is_speed else 1) if self.theirs else None

    @property
    def is_met(self) -> bool | None:
        judged = self.ratio if self.baseline else self.ours
        if judged is None or self.at_least is self.at_most is None:
            return None
        return (self.at_least or 0) <= judged <= (self.at_most or judged)


def table_of(rows: Sequence[Row]) -> str:
    lines = [["Workload", "Moorage", "Baseline", "Ratio", "Goal", "Met"], ["---"] * 6]
    for row in rows:
        baseline = f"{row.baseline}: {_figure(row.theirs)} {row.unit}" if row.theirs else row.baseline
        goal = f"≥ {row.at_least:g}" if row.at_least else f"≤ {row.at_most:g}" if row.at_most else ""
        met = {True: "yes", False: "**no**", None: ""}[row.is_met]
        lines.append([row.name, f"{_figure(row.ours)} {row.unit}", baseline, _figure(row.ratio), goal, met])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figure(value: float | None) -> str:
    return (
        ""
        if value is None
        else f"{value:,.0f}"
        if value >= 100
        else f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".")
    )
