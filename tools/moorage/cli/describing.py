"""A decision in one line, for people."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from moorage.cli.output import printable

Fields = Mapping[str, Any]

_MOST_LISTED = 4


def describe(decision: Fields) -> str:
    kind = decision["type"]
    subject = decision.get("job") or decision.get("node") or "-"
    details = _DETAILS[kind](decision) if kind in _DETAILS else ""
    reason = "" if kind in ("accept", "running", "assignments") else f"({decision['reason']})"
    line = f"{decision['seq']:>6}  {_moment(decision['time'])}  {kind:<11} {subject:<16} "
    return printable((line + " ".join(filter(None, [details, reason]))).rstrip())


def describe_cause(cause: Fields) -> str:
    task, node, code = cause.get("task"), cause.get("node"), cause.get("exit_code")
    place = " on ".join(filter(None, [None if task is None else f"task {task}", node]))
    return ", ".join(filter(None, [place, None if code is None else f"exit code {code}", cause.get("message")]))


def _admit(admit: Fields) -> str:
    nodes = Counter(task["node"] for task in admit["start"])
    gpus = sum(len(task.get("devices") or ()) for task in admit["start"])
    text = _count(len(admit["start"]), "task") + (f" with {_count(gpus, 'GPU')}" if gpus else "")
    return f"{text} on {_some(nodes)}" + (f", attempt {admit['attempt']}" if admit["attempt"] > 1 else "")


def _reserve(reserve: Fields) -> str:
    room = f"room on {_some(reserve['nodes'])}" if reserve["nodes"] else "room under its limits"
    return room if reserve.get("start_by") is None else f"{room}, to start by {_moment(reserve['start_by'])}"


def _stop(stop: Fields) -> str:
    then = ", then it waits again" if stop.get("requeue") else ""
    return _count(len(stop["stop"]), "task") + then + _because(stop)


def _reject(reject: Fields) -> str:
    source = reject["source"]
    place = f"{source['file']}:{source.get('line')}" if source.get("file") else "{topic}@{offset}".format_map(source)
    return f"{place}: {reject['message']}"


def _because(decision: Fields) -> str:
    return f": {describe_cause(decision['cause'])}" if decision.get("cause") else ""


def _some(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _moment(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds).isoformat(" ", "seconds")
    except (ValueError, OverflowError):  # past the year 9999, in a simulation
        return f"{seconds} s"


_DETAILS: dict[str, Callable[[Fields], str]] = {
    "admit": _admit,
    "reserve": _reserve,
    "stop": _stop,
    "finish": lambda finish: finish["outcome"] + _because(finish),
    "assignments": lambda given: f"{_count(len(given['tasks']), 'task')} to run, {len(given['stopping'])} to stop",
    "accept": lambda accept: f"event {accept['id']}",
    "reject": _reject,
}
