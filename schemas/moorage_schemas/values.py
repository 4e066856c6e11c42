"""Quantities, durations and times: the spellings that are accepted, and the one that is written.

Each parser returns whole thousandths (of a unit, or of a second) and raises `ValueError` with the cause.
"""

import math
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from moorage_schemas import limits

Number = int | float

_SUFFIXES: dict[str, int | Decimal] = {"": 1, "m": Decimal("0.001")}
_SUFFIXES |= {suffix: 1000**power for power, suffix in enumerate("kMGTPE", 1)}
_SUFFIXES |= {f"{suffix}i": 1024**power for power, suffix in enumerate("KMGTPE", 1)}
_DECIMAL = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"
_QUANTITY = re.compile(rf"([+-]?{_DECIMAL}(?:[eE][+-]?[0-9]{{1,4}})?)\s?([A-Za-z]{{0,3}})")
_SECONDS = re.compile(rf"[+-]?{_DECIMAL}")
_UNITS = re.compile("".join(rf"(?:({_DECIMAL}) ?{unit} ?)?" for unit in ("d", "h", "m", "s", "ms")))
_UNIT_MILLISECONDS = (86_400_000, 3_600_000, 60_000, 1000, 1)
_CLOCK = re.compile(r"(?:([0-9]{1,9})-)?([0-9]{1,9}):([0-5][0-9]):([0-5][0-9])")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def written(thousandths: int) -> Number:
    """A held value in its own unit. Only a sum can pass 64 bits, and it is then rounded."""
    return thousandths / 1000 if thousandths % 1000 or thousandths >= 2**63 * 1000 else thousandths // 1000


def held(number: Number) -> int:
    """The inverse of `written`."""
    return round(+number * 1000)  # The sign fails for text, which would be repeated.


def shown(value: object) -> str:
    """Somebody's value, short and on one line, for a message."""
    text = str(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return f'"{text}"' if isinstance(value, str) else text


def parse_quantity(value: object, most: int = limits.QUANTITY) -> int:
    if type(value) is int and 0 <= value <= most:
        return value * 1000
    if isinstance(value, str):
        match = _QUANTITY.fullmatch(value.strip())
        if not match or match[2] not in _SUFFIXES:
            raise ValueError(f"{shown(value)} is not a quantity; write one like 2, 0.5, 500m, 16G or 16Gi")
        amount = Decimal(match[1]) * _SUFFIXES[match[2]]
    else:
        amount = _number(value, "a quantity")
    thousandths = _thousandths(amount, value, "quantity", most)
    if amount > limits.FRACTIONAL_QUANTITY:
        return round(amount) * 1000
    return thousandths


def parse_duration(value: object) -> int:
    if type(value) is int and 0 <= value <= limits.DURATION_SECONDS:
        return value * 1000
    seconds = _spelled_duration(value) if isinstance(value, str) else _number(value, "a duration")
    return _thousandths(seconds, value, "duration", limits.DURATION_SECONDS, " seconds")


def parse_time(value: object) -> int:
    if type(value) is int and 0 <= value <= limits.TIME_SECONDS:
        return value * 1000
    if isinstance(value, str):
        seconds = Decimal(value.strip()) if _SECONDS.fullmatch(value.strip()) else _spelled_time(value)
    else:
        seconds = _number(value, "a time")
    return _thousandths(seconds, value, "time", limits.TIME_SECONDS, " seconds since 1970")


def _number(value: object, kind: str) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"{shown(value)} is not {kind}")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{'NaN' if math.isnan(value) else 'infinity'} is not {kind}")
    return Decimal(repr(value) if isinstance(value, float) else value)


def _thousandths(amount: Decimal, value: object, kind: str, most: int, unit: str = "") -> int:
    if amount < 0:
        raise ValueError(f"the {kind} {shown(value)} is negative")
    if amount > most:
        raise ValueError(f"the {kind} {shown(value)} is too large; the limit is {most:,}{unit}")
    # Something that was asked for must not round to nothing.
    return max(round(amount * 1000), 1) if amount else 0


def _spelled_duration(value: str) -> Decimal:
    text = value.strip().lower()
    if _SECONDS.fullmatch(text):
        return Decimal(text)
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return Decimal(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    if text and (units := _UNITS.fullmatch(text)):
        parts = zip(units.groups(), _UNIT_MILLISECONDS, strict=True)
        return sum((Decimal(count) * size for count, size in parts if count), Decimal(0)) / 1000
    if re.fullmatch(r"[0-9]+:[0-9]+", text):
        raise ValueError(f"{shown(value)} could be hours or minutes; write it like 01:30:00, 1h30m or 1m30s")
    raise ValueError(f"{shown(value)} is not a duration; write one like 90, 90s, 15m, 1h30m, 2d or 1-12:00:00")


def _spelled_time(value: str) -> Decimal:
    try:
        moment = datetime.fromisoformat(value.strip().upper())
    except ValueError:
        raise ValueError(f"{shown(value)} is not a time; write seconds since 1970, or 2030-01-31T12:00:00Z") from None
    if moment.tzinfo is None:
        raise ValueError(f"the time {shown(value)} has no zone; write it like 2030-01-31T12:00:00Z or ...+02:00")
    return Decimal((moment - _EPOCH) // timedelta(milliseconds=1)) / 1000
