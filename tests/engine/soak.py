"""Check random histories until enough steps have passed: python -m tests.engine.soak --steps 1000000"""

import argparse
import signal
import sys
import traceback
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.engine import repeating
from tests.engine.checker.completeness import missed_sets
from tests.engine.checker.faults import Fault
from tests.engine.checker.runs import check_history
from tests.engine.histories import history, profile_of
from tests.engine.options import with_options
from tests.engine.shrinking import as_scenario, shrink

CPU_SECONDS = 30  # for one history; most take a tenth of a second
NEVER_ENDS = "never ends"


class _OutOfTime(BaseException):
    """No `Exception`, which the verifier would take for a damaged journal."""


@contextmanager
def _within(cpu_seconds):
    def interrupt(*_):
        raise _OutOfTime

    before = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def failure_of(events, tally=None, repeat=True, cpu_seconds=CPU_SECONDS):
    """What went wrong, as its kind and its details; or None."""
    missed = set()

    def look_for_misses(checker, record):
        missed.update(job for job, _ in missed_sets(checker.scene, record.unplaceable))

    try:
        with _within(cpu_seconds):
            check_history(events, tally, look_for_misses if repeat and tally is not None else None)
            if repeat:
                repeating.check_all(events)
    except _OutOfTime as stop:
        stack = "".join(traceback.format_tb(stop.__traceback__))
        return NEVER_ENDS, f"{NEVER_ENDS}: after {cpu_seconds} s of CPU time it was at\n{stack}"
    except Fault as fault:
        return fault.rule, " ".join([str(fault), *getattr(fault, "__notes__", ())])
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"{type(error).__name__} in {Path(place.filename).stem}.{place.name}"
        return kind, f"{kind}: {error}"
    if repeat and tally is not None:
        tally["repeated histories"] += 1
        tally["jobs in those for which a lawful set of victims was missed"] += len(missed)
    return None


def write_scenario(folder, seed, events, kind, repeat):
    events = shrink(events, lambda fewer: (failure_of(fewer, repeat=repeat) or [None])[0] == kind)
    name = "-".join("".join(letter if letter.isalnum() else " " for letter in kind).split())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}-{seed}.yaml").write_text(as_scenario(failure_of(events)[1], events))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--shrink-into", type=Path, help="a folder for one small scenario of each kind of failure")
    parser.add_argument(
        "--repeat-every", type=int, default=5, help="rebuild, replay and look for misses in one in so many"
    )
    parser.add_argument("--cpu-seconds", type=float, default=CPU_SECONDS, help="a history that takes more has failed")
    parser.add_argument("--options", nargs="*", help="draw these of tests/engine/options.py too; without names, all")
    options = parser.parse_args(arguments)
    tally, failures, interrupted = Counter(), Counter(), []
    before = signal.signal(signal.SIGTERM, lambda *_: interrupted.append(True))  # so that the counts are not lost
    for seed in count(options.first_seed):
        tally["histories"] += 1
        events = with_options(seed, options.options) if options.options is not None else history(seed)
        if failure := failure_of(events, tally, seed % options.repeat_every == 0, options.cpu_seconds):
            kind, details = failure
            print(f"seed {seed} ({profile_of(seed)}): {details if kind == NEVER_ENDS else details[:200]}", flush=True)
            # Each try at shrinking a loop would use up the limit again.
            if options.shrink_into and kind not in failures and kind != NEVER_ENDS:
                write_scenario(options.shrink_into, seed, events, kind, repeat=not failure_of(events, repeat=False))
            failures[kind] += 1
        if interrupted or max(tally["steps"], tally["histories"]) >= options.steps:
            break
    signal.signal(signal.SIGTERM, before)
    rows = {key if isinstance(key, str) else "decision: " + " ".join(key): number for key, number in tally.items()}
    for name, number in sorted(rows.items()) + [(f"FAILED: {kind}", number) for kind, number in failures.items()]:
        print(f"{number:>10,}  {name}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
