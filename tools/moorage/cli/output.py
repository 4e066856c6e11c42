"""What commands print. Text that users wrote stays text: it is no markup, and no escape reaches a terminal."""

import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def note(message: str) -> None:
    """Tell the user something that is not the command's result."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    import orjson

    indent = orjson.OPT_INDENT_2 if sys.stdout.isatty() else 0
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(value, option=indent | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line for each row, never cut or wrapped, so that grep and awk work on it. An empty cell is a dash."""
    lines = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        print(f"\x1b[1m{text}\x1b[0m" if number == 0 and uses_colour() else text)


def uses_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal. Call what it gives with the amount done so far."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda done: bar.update(task, completed=done)


def _cell(value: object) -> str:
    return "-" if value is None or value == "" else printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))
