"""Fuzz one parser with atheris (`pip install -e '.[fuzz]'`), for some seconds of CPU time.

A find is an error that is not the parser's own, an input that takes over 10 s of CPU, or one that takes 512 MiB. The
smallest input of each is kept in the folder. Prints a JSON report, and exits 1 if there are finds.
"""

import argparse
import json
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

from .mutating import with_another_value

_PACKAGES = ["moorage_schemas", "moorage_journal", "moorage_simulator", "moorage_scheduler", "moorage_executor"]
_HANG_SECONDS = 10
_BLOW_UP_KIB = 512 * 1024
_MEMORY_CAP = 4 * 2**30
_LONGEST_INPUT = 20_000


class Hang(BaseException):
    """No `except Exception` of a parser catches it."""


class Campaign:
    def __init__(self, name: str, target: Callable[[bytes], None], seconds: float, folder: Path) -> None:
        self._name = name
        self._target = target
        self._ends_at = time.process_time() + seconds
        self._folder = folder
        self._executions = 0
        self._finds: dict[str, Path] = {}
        signal.signal(signal.SIGPROF, _raise_hang)

    def execute(self, data: bytes) -> None:
        self._executions += 1
        peak = _peak_kib()
        try:
            signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
            self._target(data)
        except (Exception, Hang) as error:
            self._keep(_kind_of(error), data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if _peak_kib() > max(peak, _BLOW_UP_KIB):
            self._keep("a memory blow-up", data)
        if time.process_time() > self._ends_at:
            finds = {kind: str(path) for kind, path in self._finds.items()}
            print(json.dumps({"target": self._name, "executions": self._executions, "finds": finds}), flush=True)
            os._exit(bool(finds))  # libFuzzer never returns, and would take an exception for a crash.

    def _keep(self, kind: str, data: bytes) -> None:
        is_new = kind not in self._finds
        path = self._finds.setdefault(kind, self._folder / f"{self._name}-{len(self._finds) + 1}")
        if is_new or len(data) < path.stat().st_size:
            path.write_bytes(data)


def main() -> None:
    with atheris.instrument_imports(include=_PACKAGES):
        from .seeds import seeds_of
        from .targets import TARGETS

    parser = argparse.ArgumentParser("python -m tools.bench.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dir", type=Path, help="for the corpus and the finds; a later run goes on from that corpus")
    arguments = parser.parse_args()
    folder = arguments.dir or Path(tempfile.mkdtemp(prefix="moorage-fuzz-"))
    corpus = folder / f"{arguments.target}-corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_of(arguments.target)):
        (corpus / f"seed-{number}").write_bytes(seed)

    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    campaign = Campaign(arguments.target, TARGETS[arguments.target], arguments.seconds, folder)
    flags = [f"-seed={arguments.seed}", f"-max_len={_LONGEST_INPUT}", "-rss_limit_mb=0", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], campaign.execute, custom_mutator=_mutated)
    atheris.Fuzz()


def _mutated(data: bytes, longest: int, seed: int) -> bytes:
    draw = random.Random(seed)
    return (with_another_value(data, draw) if draw.random() < 0.6 else atheris.Mutate(data, longest))[:longest]


def _raise_hang(*_: object) -> None:
    raise Hang


def _peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _kind_of(error: BaseException) -> str:
    if isinstance(error, Hang):
        return "a hang"
    error = error.__cause__ or error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


if __name__ == "__main__":
    main()
