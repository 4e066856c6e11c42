"""Numbers and times in the cells of a table. A `ValueError` names the column, the value and the cause."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from moorage_schemas.values import Number, shown
from moorage_simulator.text import Line

_ABSENT = frozenset({"", "-", "na", "n/a", "nan", "none", "null", "unknown"})
_NUMBER = re.compile(r"[+-]?[0-9]{1,18}([.,][0-9]{0,18})?([eE][+-]?[0-9]{1,2})?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_SINCE_1970 = re.compile(r"[0-9]{9,11}(\.[0-9]*)?|0")
_DATE = re.compile(
    r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4}),?[ T-]+([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?\s?([AP]M)?", re.I
)
_YEAR_LAST = re.compile(r"(?<![0-9/-])([0-9]{1,2})([-/])([0-9]{1,2})\2[0-9]{4},?[ T]+[0-9]{1,2}:")


def is_absent(text: str) -> bool:
    return text.lower() in _ABSENT


def number(text: str, column: str) -> Number | None:
    if text.isdecimal() and len(text) < 19:
        return int(text)
    if is_absent(text):
        return None
    if not _NUMBER.fullmatch(text) or _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"{column} is {shown(text)}; write a number without separators, like 1500 or 1.5")
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def amount(text: str, column: str) -> Number:
    """Absent is 0."""
    value = number(text, column) or 0
    if not 0 <= value < 10**12:
        raise ValueError(f"{column} is {shown(text)}, which is {'negative' if value < 0 else 'too large'}")
    return value


def count(text: str, column: str) -> int:
    value = amount(text, column)
    if not isinstance(value, int):
        raise ValueError(f"{column} is {shown(text)}, which is not a whole number")
    return value


class Calendar:
    """The times of one file, in seconds since 1970. A time without a zone is in UTC."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = lines
        self._day_first: set[bool] | None = None

    def seconds(self, text: str, column: str) -> Number | None:
        if is_absent(text):
            return None
        if _SINCE_1970.fullmatch(text):
            return number(text, column)
        try:
            moment = datetime.fromisoformat(text.upper())
        except ValueError:
            moment = self._as_a_spreadsheet_writes_it(text, column)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def _as_a_spreadsheet_writes_it(self, text: str, column: str) -> datetime:
        advice = "write times like 2030-01-31 12:00:00"
        not_a_time = ValueError(f"{column} is {shown(text)}; {advice}")
        if not (found := _DATE.fullmatch(text)) or 4 not in (len(found[1]), len(found[4])):
            raise not_a_time
        year, month, day, hour, minute, second = (int(found[group] or 0) for group in (1, 3, 4, 5, 6, 7))
        if len(found[1]) < 4:
            orders = {True} if found[2] == "." else self._orders()
            if len(orders) != 1:
                raise ValueError(f"{column} is {shown(text)}, and the day cannot be told from the month; {advice}")
            year, month, day = (day, month, year) if True in orders else (day, year, month)
        if found[8]:
            hour = hour % 12 + 12 * (found[8].upper() == "PM")
        try:
            return datetime(year, month, day, hour, minute, second)
        except ValueError:
            raise not_a_time from None

    def _orders(self) -> set[bool]:
        """Whether the day comes first, as the file's days above 12 show it."""
        if self._day_first is None:
            dates = (found for line in self._lines for found in _YEAR_LAST.findall(line.text))
            self._day_first = {int(first) > 12 for first, _, second in dates if max(int(first), int(second)) > 12}
        return self._day_first
