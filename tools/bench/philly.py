"""The Philly trace on 640 GPUs, under three settings, as the table of docs/philly.md. Each journal is verified.

usage: python tools/bench/philly.py [FOLDER] [--only SETTING] [--nodes 80xgpu=8]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SETTINGS = {
    "fixed": ("Fixed partitions", ["--no-borrowing"]),
    "borrowing": ("Borrowing and reclaim", []),
    "elastic": ("Also elastic", ["--elastic"]),
}

Result = dict[str, Any]


def _minutes(key: str) -> Callable[[Result], str]:
    return lambda result: "-" if result[key] is None else f"{result[key] / 60:,.1f}"


ROWS: dict[str, Callable[[Result], str]] = {
    "Jobs finished": lambda result: f"{result['finished']:,} of {result['jobs']:,}",
    "Jobs that could never start": lambda result: f"{result['could_never_start']:,}",
    "Mean wait (min)": _minutes("mean_wait"),
    "Median wait (min)": _minutes("median_wait"),
    "95th percentile of waits (min)": _minutes("p95_wait"),
    "Mean time from submission to finish (min)": _minutes("mean_turnaround"),
    "GPU utilization": lambda result: f"{result['utilization'].get('gpu', 0):.1%}",
    "From the first submission to the end (days)": lambda result: f"{(result['end'] - result['start']) / 86_400:.1f}",
    "Evictions": lambda result: f"{result['preemptions']:,}",
    "Resizes": lambda result: f"{result['resizes']:,}",
    "Run time, with the journal (s)": lambda result: f"{result['seconds']:.0f}",
    "Journal verified": lambda result: f"{result['steps']:,} steps in {result['seconds_to_verify']:.0f} s",
}


def _moorage(*arguments: str | Path) -> tuple[Result, float]:
    started = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "moorage", *arguments, "--json"], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"moorage {' '.join(map(str, arguments))} failed:\n{done.stderr}{done.stdout}")
    return json.loads(done.stdout), time.monotonic() - started


def measure(folder: Path, options: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        journal = Path(scratch) / "journal"
        files = folder / "philly.csv.gz", folder / "philly_vc.csv"
        summary, seconds = _moorage("simulate", *files, *options, "--journal", journal)
        verdict, seconds_to_verify = _moorage("replay", "verify", "--journal", journal)
    return summary | {"seconds": seconds, "seconds_to_verify": seconds_to_verify, "steps": verdict["steps"]}


def main() -> None:
    data = Path(os.environ.get("MOORAGE_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=data / "philly", help="with the trace's two files")
    parser.add_argument("--only", choices=SETTINGS, action="append", help="run this setting alone; repeatable")
    parser.add_argument("--nodes", default="80xgpu=8")
    arguments = parser.parse_args()
    results = {}
    for title, options in (SETTINGS[name] for name in arguments.only or SETTINGS):
        print(f"{title} ...", file=sys.stderr, flush=True)
        results[title] = measure(arguments.folder, ["--nodes", arguments.nodes, *options])
    print(f"| | {' | '.join(results)} |\n|---|{'---:|' * len(results)}")
    for title, cell in ROWS.items():
        print(f"| {title} | {' | '.join(map(cell, results.values()))} |")


if __name__ == "__main__":
    main()
