"""Tables of text with a header: any separator, any order and letter case of the columns, and a title above them."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from moorage_schemas.values import shown
from moorage_simulator.text import Line, UnreadableInput
from moorage_simulator.traces import Trace, TraceJob

SEPARATORS = ("|", "\t", ";", ",")

Row = dict[str, str]

_NOT_IN_A_KEY = re.compile(r"[^a-z0-9]")
_AFTER_FIRST_NAME = re.compile(r"\s*[A-Za-z_]+([^\w\s]+)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_TOTALS = ("total", "totals", "sum", "grandtotal")


class Header(NamedTuple):
    line: int
    separator: str
    keys: list[str]
    width: int  # with the empty cells that end each row


def key_of(name: str) -> str:
    """`num_gpus`, `Num GPUs` and `NumGPUs` are one column."""
    return _NOT_IN_A_KEY.sub("", name.lower())


def split(text: str, separator: str) -> list[str]:
    if '"' in text and len(separator) == 1:
        with suppress(csv.Error):  # A stray quote is text.
            return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    return text.split(separator)


def is_filler(text: str, separator: str = "") -> bool:
    return not text.strip(separator + ' \t"') or text.lstrip().startswith("#")


def find_header(lines: Iterable[Line], fits: Callable[[Collection[str]], bool]) -> Header | None:
    for number, text in lines:
        if text.lstrip().startswith(("{", "- ", "[{")):  # events, in which any text may follow
            break
        if is_filler(text):
            continue
        first = _AFTER_FIRST_NAME.match(text)
        for separator in (first[1], *SEPARATORS) if first else SEPARATORS:
            if separator in text and fits(keys := [key_of(name) for name in split(text, separator)]):
                width = len(keys)
                while not keys[-1]:
                    keys.pop()
                return Header(number, separator, keys, width)
    return None


def header_with(lines: Iterable[Line], columns: Sequence[str]) -> Header | None:
    wanted = set(map(key_of, columns))
    return find_header(lines, wanted.issubset)


def body(lines: Sequence[Line], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row. Files that were joined end to end repeat their header, and a last row may be of totals."""
    first = header.keys[0]
    last = next((number for number, text in reversed(lines) if not is_filler(text, header.separator)), 0)
    for number, text in lines:
        if number > header.line and not is_filler(text, header.separator):
            cells = split(text, header.separator)
            if number == last and key_of(cells[0]) in _TOTALS:
                break
            if key_of(cells[0]) != first or list(map(key_of, cells[: len(header.keys)])) != header.keys:
                yield number, cells


def by_column(cells: list[str], header: Header) -> Row:
    width = len(header.keys)
    if len(cells) < width or any(map(str.strip, cells[width:])):
        raise ValueError(f"the row has {len(cells)} fields, and should have {width}")
    return dict(zip(header.keys, map(str.strip, cells), strict=False))


def row_of(cells: list[str], header: Header) -> Row:
    """For a table of numbers. Spreadsheets that separate by semicolons may write 16000 as 16.000."""
    row = by_column(cells, header)
    if header.separator == ";" and (unclear := next(filter(_THOUSANDS_OR_DECIMALS.fullmatch, row.values()), None)):
        raise ValueError(f"the point in {shown(unclear)} could mark thousands; write numbers like 1500 or 1.5")
    return row


def read_all(file: str, lines: Sequence[Line], header: Header, take: Callable[[int, Row], None]) -> None:
    """For a table of which no row may be lost."""
    for number, cells in body(lines, header):
        try:
            take(number, row_of(cells, header))
        except ValueError as error:
            raise UnreadableInput(file, number, str(error)) from None


def read_jobs(
    file: str, rows: Iterable[tuple[int, list[str]]], job_of: Callable[[int, list[str]], TraceJob | str]
) -> Trace:
    """`job_of` gives the job or the cause why the row is skipped, and raises `ValueError` for a malformed row."""
    trace = Trace()
    first_fault: UnreadableInput | None = None
    for number, cells in rows:
        try:
            job = job_of(number, cells)
        except ValueError as error:
            job, first_fault = "malformed", first_fault or UnreadableInput(file, number, str(error))
        if isinstance(job, str):
            trace.skipped[job] += 1
        else:
            trace.jobs.append(job)
    if first_fault:
        if trace.skipped["malformed"] > len(trace.jobs):
            raise first_fault
        trace.notes.append(f"{first_fault}; rows skipped as malformed: {trace.skipped['malformed']:,}")
    if not trace.jobs:
        causes = ", ".join(f"{rows:,} {cause}" for cause, rows in sorted(trace.skipped.items()))
        raise UnreadableInput(file, None, f"no row can be run: {causes}" if causes else "it holds no jobs")
    return trace
