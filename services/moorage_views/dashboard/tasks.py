"""What the map, a node and a job's page say of tasks."""

from collections import Counter
from collections.abc import Mapping

from moorage_engine.state import Job, Phase, Task
from moorage_schemas.values import Number, written


def phase_of(task: Task) -> Phase:
    if task.leaving or task.job.phase is Phase.STOPPING:
        return Phase.STOPPING
    return Phase.RUNNING if task.started else Phase.STARTING


def size_of(job: Job, counts: Mapping[str, int]) -> dict[str, Number]:
    """By name and not by lane, since a waiting job may ask for what no node has."""
    total: Counter[str] = Counter()
    for group, count in counts.items():
        total.update({name: amount * count for name, amount in job.shape.groups[group].resources.items()})
    return {name: written(amount) for name, amount in total.items()}
