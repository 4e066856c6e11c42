"""The secrets folder, with a file for each secret that `run.secrets` may name. No error repeats what is in one."""

import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from moorage_executor.errors import CannotRun
from moorage_schemas.values import shown

SECRET_BYTES = 65_536

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,252}")


class Secrets:
    def __init__(self, folder: Path | None, credentials: Collection[Path]) -> None:
        """The executor's `credentials` are never given out, though they may lie in the folder."""
        self._folder = folder
        self._credentials = credentials

    def read(self, name: object) -> str:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            # It may be the secret itself, given by mistake.
            raise CannotRun("run.secrets takes the names of files, of letters, digits, '.', '_' and '-'")
        if self._folder is None:
            raise CannotRun("run.secrets needs an executor with --secrets-dir, and this node's has none")
        try:
            content = self._content_of(self._folder / name)
        except OSError as error:
            raise CannotRun(f"cannot read the secret {shown(name)} on this node: {error.strerror}") from None
        if len(content) > SECRET_BYTES or b"\0" in content:
            raise CannotRun(f"the secret {shown(name)} has more than {SECRET_BYTES:,} bytes, or a NUL character")
        return os.fsdecode(content.removesuffix(b"\n"))

    def _content_of(self, path: Path) -> bytes:
        # To open a named pipe would otherwise wait for a writer.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise CannotRun(f"the secret {shown(path.name)} is not a plain file")
            for credential in self._credentials:
                with suppress(OSError):
                    if os.path.samestat(status, credential.stat()):
                        raise CannotRun(f"the secret {shown(path.name)} is the executor's own, and not for tasks")
            return file.read(SECRET_BYTES + 1)
