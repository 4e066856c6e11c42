"""Where things are in the state folder.

    identity                           tells this folder's executors from others
    ORIGIN/nodes/NODE.lock             held by the node's executor
    ORIGIN/nodes/NODE.jsonl            its ledger
    ORIGIN/nodes/NODE.launch           held while an executor's keeper may launch tasks
    ORIGIN/nodes/NODE.tasks/TASK-MARK  the keeper's record of a task
    ORIGIN/nodes/NODE.sizes/UID-MARK   the present size of a job that has a task on it
    ORIGIN/logs/TASK-MARK.log          a task's output

No name that a submitter chose is part of a path.
"""

import hashlib
import os
from pathlib import Path

import platformdirs

from moorage_executor.errors import ExecutorError

_SYSTEM_STATE_DIR = Path("/var/lib/moorage")


def state_dir_or_default(given: Path | None, for_another_user: bool = False) -> Path:
    if given is not None:
        return Path(os.path.expanduser(given))  # noqa: PTH111 - Like a shell, it leaves an unknown ~name as it is.
    if for_another_user and not os.environ.get("XDG_STATE_HOME"):
        return _SYSTEM_STATE_DIR  # Tasks could not reach their size files in root's home.
    return platformdirs.user_state_path("moorage", appauthor=False) / "executor"


def create_state_dir(state_dir: Path, tasks_group: int | None) -> None:
    """What tasks print may be private. A folder that exists keeps the mode that its owner gave it."""
    state_dir.parent.mkdir(mode=0o700 if tasks_group is None else 0o711, parents=True, exist_ok=True)
    if not state_dir.is_dir():
        state_dir.mkdir(mode=0o700, exist_ok=True)
        if tasks_group is not None:
            os.chown(state_dir, -1, tasks_group)
            state_dir.chmod(0o710)


def cannot_keep_state(state_dir: Path, error: OSError) -> ExecutorError:
    return ExecutorError(f"cannot keep state in {state_dir}: {error.strerror}; choose another folder with --state-dir")


class Folder:
    def __init__(self, state_dir: Path, origin: str, tasks_group: int | None = None) -> None:
        self._tasks_group = tasks_group
        self.state_dir = state_dir
        self.nodes = state_dir / origin / "nodes"
        self.logs = state_dir / origin / "logs"

    def create(self) -> None:
        create_state_dir(self.state_dir, self._tasks_group)
        self.nodes.mkdir(parents=True, exist_ok=True)
        self.logs.mkdir(exist_ok=True)

    def lock(self, node: str) -> Path:
        return self.nodes / f"{node}.lock"

    def ledger(self, node: str) -> Path:
        return self.nodes / f"{node}.jsonl"

    def launching_lock(self, node: str) -> Path:
        return self.nodes / f"{node}.launch"

    def records(self, node: str) -> Path:
        return self.nodes / f"{node}.tasks"

    def record(self, node: str, task: int, job: str, uid: int) -> Path:
        return self.records(node) / f"{task}-{_mark(job, uid)}"

    def sizes(self, node: str) -> Path:
        return self.nodes / f"{node}.sizes"

    def size(self, node: str, job: str, uid: int) -> Path:
        return self.sizes(node) / f"{uid}-{_mark(job, uid)}"

    def log(self, task: int, job: str, uid: int) -> Path:
        return self.logs / f"{task}-{_mark(job, uid)}.log"


def _mark(job: str, uid: int) -> str:
    """Copies of one log share their origin, and give the same ids to different jobs."""
    return hashlib.sha256(f"{uid} {job}".encode()).hexdigest()[:8]
