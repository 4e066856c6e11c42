"""The moments that `--at`, `--from` and `--until` name."""

import re
from typing import Literal, NamedTuple

from moorage_schemas.values import parse_duration, parse_time, shown

_STEP = re.compile(r"step\s*:\s*([0-9]{1,18})", re.IGNORECASE)
_LONGEST = 100


class BadMoment(ValueError):
    pass


class Moment(NamedTuple):
    kind: Literal["time", "ago", "step"]
    value: int  # milliseconds, or the step's number


def parse_moment(text: str) -> Moment:
    """A time, a duration before the present like `-2h`, or `step:N`."""
    text = text.strip()
    if step := _STEP.fullmatch(text):
        return Moment("step", int(step[1]))
    if text.lower() == "now":
        return Moment("ago", 0)
    if len(text) > _LONGEST or not (text[:1].isdigit() or text.startswith("-")):
        raise BadMoment(f"{shown(text)} is not a moment; write one like 2030-01-31T12:00:00Z, -2h or step:120")
    try:
        return Moment("ago", parse_duration(text[1:])) if text.startswith("-") else Moment("time", parse_time(text))
    except ValueError as error:
        raise BadMoment(f"{error}{_hint(text)}") from None


def _hint(text: str) -> str:
    try:
        parse_duration(text)
    except ValueError:
        return ""
    return f"; for so long ago, write -{text}"
