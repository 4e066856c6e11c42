"""A report as CSV: a row for the cluster, for each queue and for each user."""

import csv
import io

from moorage_replay.report import Figures

_COUNTS = ("jobs", "carried_over", "admitted", "finished", "preemptions", "resizes", "waiting_hours")
_WAITS = ("mean_wait", "median_wait", "p90_wait", "p95_wait", "p99_wait", "max_wait")
_OF_A_RESOURCE = ("used_hours", "borrowed_hours", "lost_hours", "utilization")
_OPENS_A_FORMULA = tuple("=+-@\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}\uff0d\N{FULLWIDTH COMMERCIAL AT}")


def as_csv(figures: Figures) -> bytes:
    of_resources = [(resource, key) for resource in figures["utilization"] for key in _OF_A_RESOURCE]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    headings = [*_COUNTS, *(f"{key}_seconds" for key in _WAITS), *(f"{name}_{key}" for name, key in of_resources)]
    writer.writerow(map(_as_text, ["by", "name", *headings]))
    for by, parts in (("cluster", {"": figures}), ("queue", figures["queues"]), ("user", figures["users"])):
        for name, part in parts.items():
            numbers = [*(part[key] for key in _COUNTS + _WAITS), *(part[key][name] for name, key in of_resources)]
            writer.writerow([by, _as_text(name), *numbers])
    return text.getvalue().encode()


def _as_text(text: str) -> str:
    """Quotes do not keep a spreadsheet from running a formula. An apostrophe does."""
    return f"'{text}" if text.lstrip().startswith(_OPENS_A_FORMULA) else text
