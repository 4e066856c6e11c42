"""A part of a task's output."""

import os
import stat
from pathlib import Path
from typing import NamedTuple


class Piece(NamedTuple):
    offset: int  # 0 in place of the one asked for, if the file was truncated
    size: int  # of the whole file
    data: bytes


def read_piece(path: Path, offset: int, most: int, follow_links: bool = True) -> Piece | None:
    """None if there is no plain file that can be read."""
    flags = os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)  # To open a named pipe would wait for a writer.
    try:
        with open(path, "rb", 0, opener=lambda name, mode: os.open(name, mode | flags)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return None
            offset = offset if offset <= status.st_size else 0
            return Piece(offset, status.st_size, os.pread(file.fileno(), min(most, status.st_size - offset), offset))
    except OSError:
        return None
