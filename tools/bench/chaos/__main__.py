"""Kill and freeze schedulers, executors and brokers under a steady load, and check that nothing is lost or repeated.

Prints a JSON report, and exits 1 if it has findings. The seed fixes the faults and the jobs, but not their timing.
"""

import argparse
import asyncio
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from .faults import ROUND
from .run import Plan, run


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.bench.chaos", description=__doc__)
    parser.add_argument("log", choices=["sqlite", "kafka"], help="kafka starts three brokers of its own")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--rate", type=float, default=10, help="events a second (default: 10)")
    parser.add_argument("--only", nargs="+", choices=ROUND, metavar="KIND", help=f"of {', '.join(ROUND)}")
    parser.add_argument("--dir", type=Path, help="in which the run makes its folder. It stays if there are findings")
    arguments = parser.parse_args()
    kinds = [kind for kind in arguments.only or ROUND if arguments.log == "kafka" or kind != "kill-broker"]
    if not kinds:
        parser.error("SQLite has no broker to kill")

    folder = Path(tempfile.mkdtemp(prefix="moorage-chaos-", dir=arguments.dir)).resolve()
    print(f"Seed {arguments.seed}, in {folder}", file=sys.stderr)
    report = asyncio.run(run(Plan(arguments.log, arguments.seed, arguments.faults, kinds, arguments.rate), folder))
    print(json.dumps(report, indent=2))
    if report["findings"]:
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
