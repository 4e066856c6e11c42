"""Upper bounds on the bytes that facts take as JSON, so that none can be too large for a record."""

from moorage_engine import facts
from moorage_schemas import limits

NUMBER = 18  # with its comma
_DEVICE = 5
_AMOUNTS_IN_FIGURES = 3
_NODE = limits.NODE_NAME_BYTES + 4  # as a key
_START = len('{"id":"group":"","rank":32767,"node":"","devices":[]},') + NUMBER + limits.NODE_NAME_BYTES
_FIXED = 4096  # the fields of a decision that do not grow with the job


def excess_of(groups: list[facts.Group], labels: str) -> str | None:
    """What is too large about such a job, if anything."""
    if (tasks := sum(group.count for group in groups)) > limits.TASKS_PER_JOB:
        return f"the groups have {tasks:,} tasks; the limit is {limits.TASKS_PER_JOB:,} in a job"
    if (size := of_job(groups, labels)) > limits.DECISION_BYTES:
        return (
            f"the job is too large: a decision about it could take {size:,} bytes, and the limit is "
            f"{limits.DECISION_BYTES:,}; use fewer tasks, shorter names or a smaller run"
        )
    if (size := sum(group.count * len(group.run.encode()) for group in groups)) > limits.RUN_BYTES_PER_JOB:
        return f"run is too large: {size:,} bytes over all tasks, and the limit is {limits.RUN_BYTES_PER_JOB:,}"
    return None


def of_job(groups: list[facts.Group], labels: str) -> int:
    """The largest of the job's submission, admission and reservation. A resize or an eviction takes less.

    Flavors, a domain and the figures on flavors take under 100,000 bytes, for which `DECISION_BYTES` leaves room.
    """
    shared, admission, reservation = _FIXED, 0, 0
    for group in groups:
        amounts, gpus = _amounts(group.resources), -(-group.resources.get("gpu", 0) // 1000)
        # The submission holds `run` as a JSON string, in which escapes can double it.
        shared += 2 * len(group.run.encode()) + (1 + _AMOUNTS_IN_FIGURES) * amounts + 512
        admission += group.count * (_START + len(group.name) + gpus * _DEVICE)
        # The worst is one task to a node, where an amount has no more digits than it has in thousandths.
        unused = sum(max(NUMBER - max(len(str(amount)), 4) - 2, 0) for amount in group.resources.values())
        reservation += group.count * (_NODE + amounts - unused + len(group.name) + 12 + gpus * _DEVICE)
    return shared + max(admission, reservation, 4 * limits.EVENT_BYTES + 2 * len(labels.encode()))


def of_assignment(task: facts.Assignment) -> int:
    names = 2 * (len(task.job.encode()) + len(task.leader.encode())) + len(task.group) + len(task.node)
    counts = sum(len(group) + 10 for group in task.counts)
    return 256 + names + counts + len(task.devices or ()) * _DEVICE + _amounts(task.resources) + len(task.run.encode())


def _amounts(resources: facts.Amounts) -> int:
    return 3 + sum(len(name) + 3 + NUMBER for name in resources)
