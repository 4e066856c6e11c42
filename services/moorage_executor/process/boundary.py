"""With `--user`, files are all that stands between tasks and the executor. These checks run at its start."""

from collections.abc import Mapping
from pathlib import Path

import structlog

from moorage_executor.errors import BadNode
from moorage_executor.process.account import Account

logger = structlog.get_logger("moorage.executor")


def check_boundary(account: Account, state_dir: Path, credentials: Mapping[str, Path]) -> None:
    for variable, path in credentials.items():
        if account.may("r", path):
            raise BadNode(f"tasks, as {account.name}, could read the file of {variable}; make it root's alone")
    if account.may("w", state_dir):
        # A link that a task put there would make root write where it points.
        raise BadNode(f"tasks, as {account.name}, could write to {state_dir}; give a --state-dir that only root writes")
    if not account.may("x", state_dir):
        logger.warning(
            "tasks cannot enter the state folder, so elastic jobs cannot read their size; give another --state-dir",
            folder=str(state_dir),
            user=account.name,
        )
