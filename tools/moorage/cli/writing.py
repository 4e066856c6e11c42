"""Files that a command writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from moorage.cli.errors import Failure, Status


@contextmanager
def written_whole(path: str) -> Iterator[BinaryIO]:
    """The file is replaced only once all has been written, so a failure leaves the old one. `-` is standard output."""
    if path == "-":
        yield sys.stdout.buffer
        return
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device, such as /dev/null
        with target.open("wb") as device:
            yield device
        return
    target = target.resolve()
    _refuse_a_log(path, target)
    draft = target.with_name(f".{target.name[:200]}.{os.getpid()}.part")
    try:
        # A journal holds every job's command and environment.
        file = os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}", Status.USAGE) from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def refuse_to_overwrite(inputs: list[str], outputs: list[str]) -> None:
    taken = {Path(path).resolve() for path in inputs if path != "-"}
    for path in outputs:
        if Path(path).resolve() in taken:
            raise Failure(f"{path} is given twice, and would be overwritten", Status.USAGE)
        taken.add(Path(path).resolve())


def _refuse_a_log(path: str, target: Path) -> None:
    if target.is_file():
        with target.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                raise Failure(f"{path} is a SQLite file, perhaps a log; choose another path", Status.USAGE)
