"""The files from which tasks read their job's present size: one for each job that has a task on the node."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from moorage_executor.backend import Launched, Size
from moorage_executor.process.folder import Folder
from moorage_executor.running import size_text

_RETRY_SECONDS = 1.0

logger = structlog.get_logger("moorage.executor")


@dataclass
class _File:
    path: Path
    readers: set[int] = field(default_factory=set)  # tasks
    written: str | None = None
    retry: asyncio.TimerHandle | None = None


class SizeFiles:
    def __init__(self, folder: Folder, node: str, inherited: Iterable[Launched]) -> None:
        """Of the files that an earlier executor left, only those of its `inherited` tasks stay, until these end."""
        self._folder = folder
        self._node = node
        self._files: dict[tuple[str, int], _File] = {}
        for task in inherited:
            self._file_of(task).readers.add(task.id)
        with suppress(OSError):
            for path in set(folder.sizes(node).iterdir()) - {file.path for file in self._files.values()}:
                path.unlink()

    def provide(self, task: Launched, counts: Mapping[str, int]) -> Path:
        """The file of a task that is about to start. Raises `OSError`. Either way, `release` must follow."""
        file = self._file_of(task)
        file.readers.add(task.id)
        self._write(file, size_text(counts))
        return file.path

    def update(self, size: Size) -> None:
        if (file := self._files.get((size.job, size.uid))) is None:
            return
        try:
            self._write(file, size_text(size.counts))
        except OSError as error:
            if file.retry is None:
                logger.error("cannot write a size file; trying on", path=str(file.path), cause=error.strerror)
            _stop_trying(file)
            file.retry = asyncio.get_running_loop().call_later(_RETRY_SECONDS, self.update, size)

    def release(self, task: Launched) -> None:
        if (file := self._files.get((task.job, task.uid))) is None:
            return
        file.readers.discard(task.id)
        if not file.readers:
            del self._files[task.job, task.uid]
            _stop_trying(file)
            with suppress(OSError):  # The next executor deletes it.
                file.path.unlink()

    def _file_of(self, task: Launched) -> _File:
        if (key := (task.job, task.uid)) not in self._files:
            self._files[key] = _File(self._folder.size(self._node, task.job, task.uid))
        return self._files[key]

    def _write(self, file: _File, text: str) -> None:
        if text != file.written or not file.path.exists():
            if not file.path.parent.exists():
                self._folder.create()
                file.path.parent.mkdir()
            # A reader sees the old text or the new, never a part. No sync: a crash of the machine ends the readers.
            draft = file.path.with_name(".draft")
            draft.write_text(text)
            draft.replace(file.path)
            file.written = text
        _stop_trying(file)


def _stop_trying(file: _File) -> None:
    if file.retry is not None:
        file.retry.cancel()
        file.retry = None
