"""Upper bounds on the bytes that facts take as JSON, so that none can be too large for a record."""

from moorage_engine import facts
from moorage_schemas import limits

NUMBER = 18  # with its comma
_DEVICE = 5
_NODE = limits.NODE_NAME_BYTES + 4  # as a key
_START = len('{"id":"group":"","rank":32767,"node":"","devices":[]},') + NUMBER + limits.NODE_NAME_BYTES
_FIXED = 4096  # the fields of a decision that do not grow with the job


def of_job(job: facts.JobSubmitted) -> int:
    """The largest of the job's submission, admission and reservation."""
    shared, admission, reservation = _FIXED, 0, 0
    for group in job.groups:
        amounts, gpus = _amounts(group.resources), group.resources.get("gpu", 0) // 1000
        # The submission holds `run` as a JSON string, in which escapes can double it.
        shared += 2 * len(group.run.encode()) + amounts + 512
        admission += group.count * (_START + len(group.name) + gpus * _DEVICE)
        reservation += group.count * (_NODE + amounts + len(group.name) + 12)
    return shared + max(admission, reservation, 4 * limits.EVENT_BYTES + 2 * len(job.labels.encode()))


def of_assignment(task: facts.Assignment) -> int:
    names = 2 * (len(task.job.encode()) + len(task.leader.encode())) + len(task.group) + len(task.node)
    counts = sum(len(group) + 10 for group in task.counts)
    return 256 + names + counts + len(task.devices or ()) * _DEVICE + _amounts(task.resources) + len(task.run.encode())


def _amounts(resources: facts.Amounts) -> int:
    return 3 + sum(len(name) + 3 + NUMBER for name in resources)
