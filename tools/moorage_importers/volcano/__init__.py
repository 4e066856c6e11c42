"""Volcano's Queues and Jobs."""

from moorage_importers.fields import Fields
from moorage_importers.objects import Objects
from moorage_importers.result import Result
from moorage_importers.templates import Priorities
from moorage_importers.volcano.jobs import import_job
from moorage_importers.volcano.queues import import_queues


def import_volcano(objects: Objects, configuration: Fields | None, priorities: Priorities, result: Result) -> None:
    import_queues(objects.named("scheduling.volcano.sh", "Queue"), configuration, result)
    for job in objects.take("batch.volcano.sh", "Job"):
        import_job(job, priorities, result)
