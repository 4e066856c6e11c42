"""What a task runs and is told, whichever back end runs it."""

from collections.abc import Mapping

from moorage_executor.errors import CannotRun
from moorage_schemas.decisions import Assignment
from moorage_schemas.values import shown


def task_variables(task: Assignment, leader: str) -> dict[str, str]:
    groups = list(task.counts)
    rank = sum(task.counts[group] for group in groups[: groups.index(task.group)]) + task.rank
    size = sum(task.counts.values())
    variables = {
        "MOORAGE_JOB": task.job,
        "MOORAGE_ATTEMPT": task.attempt,
        "MOORAGE_GROUP": task.group,
        "MOORAGE_RANK": task.rank,
        "MOORAGE_COUNT": task.counts[task.group],
        "MOORAGE_TASK": task.id,
        "MOORAGE_NODE": task.node,
        "MOORAGE_GPU_SHARE": min(task.resources.get("gpu", 1), 1) if task.devices else 0,
        "MASTER_ADDR": leader,
        "MASTER_PORT": task.port,
        "RANK": rank,
        "WORLD_SIZE": size,
        "PET_MASTER_ADDR": leader,
        "PET_MASTER_PORT": task.port,
        "PET_NODE_RANK": rank,
        "PET_NNODES": size,
    }
    return {name: str(value) for name, value in variables.items()}


def variables_in(task: Assignment) -> dict[str, str]:
    variables = {}
    for name, value in by_variable(task.run.get("env"), "run.env").items():
        if isinstance(value, list | dict):  # Everybody can read the message, so it must not quote the value.
            raise CannotRun(f"run.env[{shown(name)}] must be text, not a list or a mapping")
        variables[name] = as_text(value, f"run.env[{shown(name)}]")
    return variables


def size_text(counts: Mapping[str, int]) -> str:
    groups = [f"{group} {count}\n" for group, count in counts.items()] if len(counts) > 1 else []
    return "".join([f"{sum(counts.values())}\n", *groups])


def arguments_of(command: object) -> list[str]:
    if command is None or command in ("", [], [""]):
        raise CannotRun('the job has no run.command; give one, like ["python", "train.py"]')
    if isinstance(command, str):
        return ["/bin/sh", "-c", as_text(command, "run.command")]
    if not isinstance(command, list):
        raise CannotRun(f"run.command must be a list or a string, not {shown(command)}")
    return [as_text(word, f"run.command[{place}]") for place, word in enumerate(command)]


def by_variable(given: object, place: str) -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise CannotRun(f"{place} must map the names of variables to text")
    if bad := [name for name in given if not name or "=" in name or "\0" in name]:
        name, sign, _ = bad[0].partition("=")  # What follows is a value, and everybody can read the message.
        raise CannotRun(f"{place}: {shown(name + (sign and '=...'))} cannot name a variable")
    return given


def as_text(value: object, place: str) -> str:
    """YAML makes a number of the 5 in `[sleep, 5]`, and a boolean of `DEBUG: true`; their writers mean the text."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise CannotRun(f"{place} must be text, not {shown(value)}")
    if "\0" in str(value):
        raise CannotRun(f"{place} holds a NUL character")
    return str(value)
