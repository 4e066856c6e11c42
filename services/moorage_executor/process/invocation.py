"""From a task to the command, folder and environment of its process."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from moorage_executor.errors import CannotRun
from moorage_executor.process.secrets import Secrets
from moorage_executor.running import arguments_of, as_text, by_variable, task_variables, variables_in
from moorage_schemas.decisions import Assignment

LOG_VARIABLE = "MOORAGE_TASK_LOG"  # No two tasks share its value, so it also marks a task's processes.


class Invocation(NamedTuple):
    arguments: list[str]
    workdir: str | None
    variables: dict[str, str]  # to lay over the node's environment


class Provisions(NamedTuple):
    """What the node has for its tasks."""

    environment: Mapping[str, str]
    gpus: Sequence[str]  # what CUDA calls each of its devices
    secrets: Secrets


def invocation_of(task: Assignment, node: Provisions, log: Path, size_file: Path) -> Invocation:
    arguments = arguments_of(task.run.get("command"))
    workdir = _workdir(task.run.get("workdir"))
    variables = {"PWD": workdir} if workdir else {}
    variables |= variables_in(task)
    for name, secret in by_variable(task.run.get("secrets"), "run.secrets").items():
        variables[name] = node.secrets.read(secret)
    files = {LOG_VARIABLE: str(log), "MOORAGE_SIZE_FILE": str(size_file)}
    if missing := [device for device in task.devices or () if device >= len(node.gpus)]:
        cause = f"the executor of {task.node} has {len(node.gpus)} GPUs"
        raise CannotRun(f"the task was given GPU {missing[0]}, but {cause}")
    variables["CUDA_VISIBLE_DEVICES"] = ",".join(node.gpus[device] for device in task.devices or ())
    return Invocation(arguments, workdir, variables | task_variables(task, task.leader) | files)


def _workdir(workdir: object) -> str | None:
    if workdir is None or workdir == "":
        return None
    # Only the keeper touches it. On a mount that hangs, a look from here would stop the node's heartbeats.
    return os.path.abspath(as_text(workdir, "run.workdir"))  # noqa: PTH100 - Links stay as the user wrote them.
