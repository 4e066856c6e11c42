"""Cutting a failing history down to a small scenario."""

import json
from copy import deepcopy

_NEEDED = {"type", "time", "job", "node", "name", "resources", "groups", "tasks", "outcome"}


def shrink(events, fails):
    """Fewer and plainer events, for which `fails` is still true."""
    events, size = deepcopy(events), None
    while size != (size := len(json.dumps(events))):
        events = _without_events(events, fails)
        for place in range(len(events)):
            while plainer := next(
                (each for each in _plainer(events[place]) if fails([*events[:place], each, *events[place + 1 :]])), None
            ):
                events[place] = plainer
    return events


def _without_events(events, fails):
    length = len(events)
    while length := length // 2:
        for start in reversed(range(0, len(events), length)):
            if fails(fewer := events[:start] + events[start + length :]):
                events = fewer
    return events


def _plainer(value):
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _NEEDED:
                yield {other: each for other, each in value.items() if other != key}
            if key in ("count", "min_count") and item > 1:
                yield value | {key: item - 1}
            yield from (value | {key: each} for each in _plainer(item))
    elif isinstance(value, list):
        for place, item in enumerate(value):
            if len(value) > 1:
                yield value[:place] + value[place + 1 :]
            yield from ([*value[:place], each, *value[place + 1 :]] for each in _plainer(item))


def as_scenario(about, events):
    """YAML, one event to a line."""
    lines = [json.dumps({key: event[key] for key in sorted(event, key="time".__ne__)}) for event in events]
    return f"about: {json.dumps(about)}\nevents:\n" + "".join(f"  - {line}\n" for line in lines).replace('"', "")
