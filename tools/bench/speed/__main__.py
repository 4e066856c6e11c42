"""Measures speed, prints one table, and writes it as JSON with a chart. docs/performance.md has the method."""

import argparse
import asyncio
import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from moorage_scheduler.collecting import shorten_pauses

from .chart import chart_of
from .driving import WrongOutcome
from .rows import Row, table_of
from .suite import PARTS, Suite


async def rows_of(suite: Suite, parts: list[str]) -> list[Row]:
    rows = []
    for part in parts:
        async for row in getattr(suite, part)():
            print(f"measured: {row.name}", file=sys.stderr)
            rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.speed", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="one part; repeat it for several")
    parser.add_argument("--scale", type=float, default=1, help="the part of the full sizes to run at")
    parser.add_argument("--rounds", type=int, default=3, help="of each comparison with a peer; the median counts")
    parser.add_argument("--peer", metavar="PROGRAM", help="given a workload's name, it prints the peer's seconds")
    parser.add_argument("--kafka", metavar="kafka://HOST:PORT", help="default: a broker is started")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="for results.json and growth.svg")
    given = parser.parse_args()
    if not 0.02 <= given.scale <= 1 or given.rounds < 1:
        parser.error("--scale must be from 0.02 to 1, and --rounds at least 1")
    shorten_pauses()
    given.out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="moorage-bench-")))
        suite = Suite(folder, stack, given.scale, given.rounds, given.peer, given.kafka)
        try:
            rows = asyncio.run(rows_of(suite, given.only or list(PARTS)))
        except WrongOutcome as error:
            sys.exit(f"wrong outcome: {error}")
    print(table_of(rows))
    listed = [row._asdict() | {"ratio": row.ratio, "is_met": row.is_met} for row in rows]
    (given.out / "results.json").write_text(json.dumps({"rows": listed, "curves": suite.curves}, indent=1))
    if suite.curves:
        (given.out / "growth.svg").write_text(chart_of(suite.curves))


if __name__ == "__main__":
    main()
