"""What must hold after a run. Each check yields what it finds wrong."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from .services import FRAIL_NODE

Decisions = list[dict[str, Any]]

_SHOWN = 5


def check_answers(decisions: Decisions, acknowledged: Set[str]) -> Iterator[str]:
    answers = Counter(each["id"] for each in decisions if each["type"] in ("accept", "reject") and each.get("id"))
    yield from _some("acknowledged events without an answer", acknowledged - answers.keys())
    yield from _some("events with several answers", _repeated(answers))


def check_seq(decisions: Decisions) -> Iterator[str]:
    for expected, decision in enumerate(decisions, 1):
        if decision["seq"] != expected:
            yield f"seq {decision['seq']} stands where {expected} should"
            return


def check_tasks(decisions: Decisions, ran: list[int]) -> Iterator[str]:
    """`ran` is what the tasks themselves wrote down."""
    starts = [each for each in decisions if each.get("start")]
    started = Counter(task["id"] for each in starts for task in each["start"])
    yield from _some("tasks that ran twice", _repeated(Counter(ran)))
    yield from _some("task ids that were given twice", _repeated(started))
    yield from _some("tasks that ran without a decision", set(ran) - started.keys())
    last_start = {each["job"]: each["start"] for each in starts}
    succeeded = [each["job"] for each in decisions if each.get("outcome") == "succeeded"]
    owed = {task["id"] for job in succeeded for task in last_start[job]}
    yield from _some("tasks that succeeded without running", owed - set(ran))


def check_jobs(decisions: Decisions, exit_codes: Mapping[str, int]) -> Iterator[str]:
    """Every job ends as its command does, and is stopped only for a cause that the run gave."""
    finishes = {each["job"]: each for each in decisions if each["type"] == "finish"}
    yield from _some("jobs that did not finish", exit_codes.keys() - finishes.keys())
    wrong = [
        f"{job} ({finish['outcome']}, {finish.get('cause')})"
        for job, finish in finishes.items()
        if (0 if finish["outcome"] == "succeeded" else (finish.get("cause") or {}).get("exit_code")) != exit_codes[job]
    ]
    yield from _some("jobs that did not end as their command does", wrong)
    frail = {task["id"] for each in decisions for task in each.get("start") or () if task["node"] == FRAIL_NODE}
    stopped = [
        f"{each['job']} ({each['reason']}, {cause})"
        for each in decisions
        if each["type"] == "stop" and each.get("requeue")
        if (cause := each.get("cause") or {}).get("node") != FRAIL_NODE and cause.get("task") not in frail
    ]
    yield from _some("healthy jobs that were stopped", stopped)


def check_output(files: Iterable[Path]) -> Iterator[str]:
    yield from _some(
        "services that logged a traceback", [file.name for file in files if "Traceback" in file.read_text()]
    )


def processes_left(folder: Path) -> list[str]:
    """Services, tasks and their keepers work in the run's folder, or carry it in their environment."""
    left = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            places = process.cwd(), process.environ().get("XDG_STATE_HOME", "")
            if process.pid != os.getpid() and any(Path(place).is_relative_to(folder) for place in places):
                left.append(f"{process.pid} {' '.join(process.cmdline())}")
    return left


def _repeated(counts: Counter[Any]) -> list[Any]:
    return [each for each, count in counts.items() if count > 1]


def _some(what: str, found: Iterable[object]) -> Iterator[str]:
    if names := sorted(map(str, found)):
        yield f"{len(names)} {what}: {', '.join(names[:_SHOWN])}"
