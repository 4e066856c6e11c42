"""Lines of text from a file as people save it: gzipped or not, with any byte order mark and any line ending."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from moorage_schemas import limits

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DOS_END_OF_FILE = "\x1a"
_GZIP = b"\x1f\x8b"


class UnreadableInput(Exception):
    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}" if line else f"{file}: {cause}")


class Line(NamedTuple):
    number: int
    text: str  # without its ending; a byte that is not UTF-8 is kept as a lone surrogate


def name_of(path: str) -> str:
    """For messages and for the `source` of a rejection."""
    return "<stdin>" if path == "-" else path.encode(errors="backslashreplace").decode()


def suffix_of(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def read_lines(path: str) -> Iterator[Line]:
    """`-` is standard input."""
    file, number, size = name_of(path), 0, 0
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            packed = _Packed(stream) if _start_of(stream).startswith(_GZIP) else None
            text = _decoded(cast(BinaryIO, gzip.GzipFile(fileobj=cast(BinaryIO, packed))) if packed else stream)
            while line := text.readline(limits.LINE_BYTES + 1):
                number, size = number + 1, size + len(line)
                if len(line) > limits.LINE_BYTES:
                    raise UnreadableInput(
                        file, number, f"the line is too long; the limit is {limits.LINE_BYTES:,} bytes"
                    )
                if packed and (excess := packed.excess_of(number, size)):
                    cause = f"the gzip data unpacks to more than {excess} for each of its bytes"
                    raise UnreadableInput(file, number, f"{cause}; unpack it first, if you trust it")
                # Files that were joined end to end have a byte order mark at the start of each.
                yield Line(number, line.removeprefix("\ufeff").rstrip("\n").removesuffix(_DOS_END_OF_FILE))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UnreadableInput(file, number + 1, "the gzip data is damaged or cut short") from None
    except UnicodeError:
        raise UnreadableInput(file, number + 1, "the text is damaged; save it as UTF-8") from None
    except OSError as error:
        raise UnreadableInput(file, None, error.strerror or str(error)) from None


class _Packed:
    """Gzip data, counted as it is read: a megabyte of it can stand for a billion lines."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._size += len(data)
        return data

    def excess_of(self, lines: int, size: int) -> str | None:
        if lines > limits.GZIP_FREE_LINES + self._size:
            return "a line"
        return f"{limits.GZIP_RATIO} bytes" if size > limits.GZIP_FREE_BYTES + limits.GZIP_RATIO * self._size else None


def _decoded(stream: BinaryIO) -> io.TextIOWrapper:
    start = _start_of(stream)
    encoding = next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None)
    if encoding is None and len(start) > 1 and (start[0] == 0) != (start[1] == 0):
        encoding = "utf-16-le" if start[0] else "utf-16-be"
    return io.TextIOWrapper(stream, encoding or "utf-8", errors="strict" if encoding else "surrogateescape")


def _start_of(stream: BinaryIO) -> bytes:
    return cast(io.BufferedReader, stream).peek(4)
