"""A decision in one line, for people."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from moorage.cli.amounts import show_amounts
from moorage.cli.output import printable

Fields = Mapping[str, Any]

_MOST_LISTED = 4
_BY_PRIORITY = ("higher_priority", "required_node")
_BY_SHARE = ("giving_back", "rebalance")


def describe(decision: Fields) -> str:
    kind = decision["type"]
    subject = decision.get("job") or decision.get("node") or "-"
    details = _DETAILS[kind](decision) if kind in _DETAILS else ""
    reason = "" if kind in ("accept", "running", "assignments") else f"({decision['reason']})"
    line = f"{decision['seq']:>6}  {_moment(decision['time'])}  {kind:<11} {subject:<16} "
    return printable((line + " ".join(filter(None, [details, reason]))).rstrip() + _figures(decision))


def describe_resize(resize: Fields) -> str:
    counts = resize["counts"]
    size = _count(sum(counts.values()), "task")
    if len(counts) > 1:
        size += f" ({_some(f'{group}={count}' for group, count in counts.items())})"
    if started := resize.get("start"):
        return f"grows to {size}, {len(started)} more on {_nodes_of(started)}"
    stopped = resize.get("stop") or ()
    fewer = f", {len(stopped)} fewer on {_nodes_of(stopped)}" if stopped else ""
    return f"shrinks to {size}{fewer}{_for_whom(resize)}{_because(resize)}"


def describe_cause(cause: Fields) -> str:
    task, node, code = cause.get("task"), cause.get("node"), cause.get("exit_code")
    place = " on ".join(filter(None, [None if task is None else f"task {task}", node]))
    return ", ".join(filter(None, [place, None if code is None else f"exit code {code}", cause.get("message")]))


def _admit(admit: Fields) -> str:
    gpus = round(sum(_gpus_of(task, admit) for task in admit["start"]), 3)
    text = _count(len(admit["start"]), "task") + (f" with {_count(gpus, 'GPU')}" if gpus else "")
    domain = ",".join(f"{label}={value}" for label, value in (admit.get("domain") or {}).items() if value is not None)
    text += f" on {_nodes_of(admit['start'])}{f' in {domain}' if domain else ''}{_flavors(admit)}"
    return text + (f", attempt {admit['attempt']}" if admit["attempt"] > 1 else "")


def _gpus_of(task: Fields, admit: Fields) -> float:
    """A part of a device is listed like a whole one."""
    devices = len(task.get("devices") or ())
    resources = admit["groups"].get(task["group"], {}).get("resources", {})
    return devices and float(min(devices, resources.get("gpu", devices)))


def _flavors(decision: Fields) -> str:
    flavors = dict.fromkeys(filter(None, (decision.get("flavors") or {}).values()))
    return f", flavor{'s' if len(flavors) > 1 else ''} {_some(flavors)}" if flavors else ""


def _preempt(preempt: Fields) -> str:
    where = f" on {_nodes_of(preempt['stop'])}" if preempt["stop"] else ""
    return f"evicts {_count(len(preempt['stop']), 'task')}{where}{_for_whom(preempt)}, then it waits again"


def _reserve(reserve: Fields) -> str:
    room = f"room on {_some(reserve['nodes'])}" if reserve["nodes"] else "room under its limits"
    if reserve.get("claim"):
        size = f" for {_count(sum(reserve['counts'].values()), 'task')}" if reserve.get("counts") else ""
        room = f"claims {room}{size}"
    room += _flavors(reserve)
    return room if reserve.get("start_by") is None else f"{room}, to start by {_moment(reserve['start_by'])}"


def _stop(stop: Fields) -> str:
    then = ", then it waits again" if stop.get("requeue") else ""
    return _count(len(stop["stop"]), "task") + then + _because(stop)


def _reject(reject: Fields) -> str:
    source = reject["source"]
    file, topic = source.get("file"), source.get("topic")
    place = f"{file}:{source.get('line')}: " if file else f"{topic}@{source.get('offset')}: " if topic else ""
    return f"{place}{reject['message']}"


def _figures(decision: Fields) -> str:
    """What the rule compared, where room passes from one job to another."""
    own, other = decision.get("figures"), decision.get("for_figures")
    if not own or not (decision["type"] in ("preempt", "resize") or decision.get("claim")):
        return ""
    if decision["reason"] in _BY_PRIORITY:
        return f"; priority {own['priority']} against {other['priority']}" if other else ""
    with_share = decision["reason"] in _BY_SHARE
    text = f"; {_standing(own, with_share)}"
    return f"{text}; {_standing(other, with_share)}, and gets {show_amounts(other['size'])}" if other else text


def _standing(figures: Fields, with_share: bool) -> str:
    usage, quota = figures["usage"], figures["quota"]
    asked = {name: usage.get(name, 0) for name in figures["size"]}
    used = f"{show_amounts(usage, of=quota)} of its quota" if quota else show_amounts(asked) or "nothing"
    text = f"queue {figures['queue']} used {used}"
    return f"{text}, share {figures['share']:.3g}" if with_share else text


def _for_whom(decision: Fields) -> str:
    return f" for {decision['for']}" if decision.get("for") else ""


def _nodes_of(tasks: Iterable[Fields]) -> str:
    return _some(dict.fromkeys(task["node"] for task in tasks))


def _because(decision: Fields) -> str:
    return f": {describe_cause(decision['cause'])}" if decision.get("cause") else ""


def _some(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more


def _count(number: float, noun: str) -> str:
    return f"{number:.12g} {noun}{'' if number == 1 else 's'}"


def _moment(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds).isoformat(" ", "seconds")
    except (ValueError, OverflowError, OSError):  # past the year 9999, in a simulation
        return f"{seconds} s"


_DETAILS: dict[str, Callable[[Fields], str]] = {
    "admit": _admit,
    "resize": describe_resize,
    "preempt": _preempt,
    "reserve": _reserve,
    "unreserve": lambda unreserve: "gives up its room" + _for_whom(unreserve),
    "stop": _stop,
    "finish": lambda finish: finish["outcome"] + _because(finish),
    "assignments": lambda given: f"{_count(len(given['tasks']), 'task')} to run, {len(given['stopping'])} to stop",
    "accept": lambda accept: f"event {accept['id']}",
    "reject": _reject,
}
