"""What the scheduler knows an executor by: its state folder, since only that lets it adopt the node's tasks."""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path


def identity_in(state_dir: Path) -> str:
    """Raises `OSError`. A copy of the folder has another identity, since the file's inode counts too."""
    path = state_dir / "identity"
    if not path.exists():
        draft = state_dir / f".identity-{uuid.uuid4().hex}"
        try:
            with draft.open("x") as file:
                file.write(f"{uuid.uuid4()}\n")
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileExistsError):  # Another node's executor was first.
                path.hardlink_to(draft)
        finally:
            draft.unlink(missing_ok=True)
    return hashlib.sha256(b"%d %s" % (path.stat().st_ino, path.read_bytes())).hexdigest()[:16]
