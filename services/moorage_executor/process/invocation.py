"""From a task to the command, folder and environment of its process."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from moorage_executor.errors import CannotRun
from moorage_executor.process.secrets import Secrets
from moorage_schemas.decisions import Assignment
from moorage_schemas.values import shown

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
    arguments = _arguments(task.run.get("command"))
    workdir = _workdir(task.run.get("workdir"))
    variables = {"PWD": workdir} if workdir else {}
    for name, value in _by_variable(task.run.get("env"), "run.env").items():
        if isinstance(value, list | dict):  # Everybody can read the message, so it must not quote the value.
            raise CannotRun(f"run.env[{shown(name)}] must be text, not a list or a mapping")
        variables[name] = _text(value, f"run.env[{shown(name)}]")
    for name, secret in _by_variable(task.run.get("secrets"), "run.secrets").items():
        variables[name] = node.secrets.read(secret)
    files = {LOG_VARIABLE: str(log), "MOORAGE_SIZE_FILE": str(size_file)}
    return Invocation(arguments, workdir, variables | _task_variables(task, node.gpus) | files)


def _task_variables(task: Assignment, gpus: Sequence[str]) -> dict[str, str]:
    groups = list(task.counts)
    rank = sum(task.counts[group] for group in groups[: groups.index(task.group)]) + task.rank
    size = sum(task.counts.values())
    if missing := [device for device in task.devices or () if device >= len(gpus)]:
        raise CannotRun(f"the task was given GPU {missing[0]}, but the executor of {task.node} has {len(gpus)} GPUs")
    variables = {
        "MOORAGE_JOB": task.job,
        "MOORAGE_ATTEMPT": task.attempt,
        "MOORAGE_GROUP": task.group,
        "MOORAGE_RANK": task.rank,
        "MOORAGE_COUNT": task.counts[task.group],
        "MOORAGE_TASK": task.id,
        "MOORAGE_NODE": task.node,
        "CUDA_VISIBLE_DEVICES": ",".join(gpus[device] for device in task.devices or ()),
        "MOORAGE_GPU_SHARE": min(task.resources.get("gpu", 1), 1) if task.devices else 0,
        "MASTER_ADDR": task.leader,
        "MASTER_PORT": task.port,
        "RANK": rank,
        "WORLD_SIZE": size,
        "PET_MASTER_ADDR": task.leader,
        "PET_MASTER_PORT": task.port,
        "PET_NODE_RANK": rank,
        "PET_NNODES": size,
    }
    return {name: str(value) for name, value in variables.items()}


def _arguments(command: object) -> list[str]:
    if command is None or command in ("", [], [""]):
        raise CannotRun('the job has no run.command; give one, like ["python", "train.py"]')
    if isinstance(command, str):
        return ["/bin/sh", "-c", _text(command, "run.command")]
    if not isinstance(command, list):
        raise CannotRun(f"run.command must be a list or a string, not {shown(command)}")
    return [_text(word, f"run.command[{place}]") for place, word in enumerate(command)]


def _by_variable(given: object, place: str) -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise CannotRun(f"{place} must map the names of variables to text")
    if bad := [name for name in given if not name or "=" in name or "\0" in name]:
        name, sign, _ = bad[0].partition("=")  # What follows is a value, and everybody can read the message.
        raise CannotRun(f"{place}: {shown(name + (sign and '=...'))} cannot name a variable")
    return given


def _workdir(workdir: object) -> str | None:
    if workdir is None or workdir == "":
        return None
    # Only the keeper touches it. On a mount that hangs, a look from here would stop the node's heartbeats.
    return os.path.abspath(_text(workdir, "run.workdir"))  # noqa: PTH100 - Links stay as the user wrote them.


def _text(value: object, place: str) -> str:
    """YAML makes a number of the 5 in `[sleep, 5]`, and a boolean of `DEBUG: true`; their writers mean the text."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise CannotRun(f"{place} must be text, not {shown(value)}")
    if "\0" in str(value):
        raise CannotRun(f"{place} holds a NUL character")
    return str(value)
