"""A report and two what-ifs on the journal of the whole Philly trace, as the table of docs/what-if.md.

usage: python tools/bench/replay.py JOURNAL [--only NAME]

Make the journal with: moorage simulate philly.csv.gz philly_vc.csv --nodes 80xgpu=8 --journal JOURNAL
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

LAST_WEEK = ["--from", "-7d"]
COMMANDS = {
    "report": ["report", "--html", os.devnull],
    "report-week": ["report", *LAST_WEEK],
    "what-if": ["what-if", os.devnull],
    "what-if-week": ["what-if", os.devnull, *LAST_WEEK],
}


def measure(arguments: list[str], journal: str) -> str:
    command = [sys.executable, "-m", "moorage", "replay", *arguments, "--journal", journal, "--json"]
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        seconds = time.monotonic() - started
        output.seek(0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        result = json.load(output)
    if "compared" in result and (result["compared"]["other_start"] or result["changed"] != result["recorded"]):
        raise SystemExit(f"a what-if without a change differs from the recording: {result['compared']}")
    jobs = result.get("recorded", result)["jobs"]
    return f"{jobs:,} | {seconds:.0f} | {usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 1024:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("journal")
    parser.add_argument("--only", choices=COMMANDS, action="append", help="run this alone; repeatable")
    arguments = parser.parse_args()
    print("| | Jobs | Time (s) | CPU (s) | Memory (MiB) |\n|---|---:|---:|---:|---:|")
    for name in arguments.only or COMMANDS:
        print(f"| {name} | {measure(COMMANDS[name], arguments.journal)} |", flush=True)


if __name__ == "__main__":
    main()
