"""Who outranks whom."""

from moorage_engine.state import Job


def outranks(job: Job, other: Job) -> bool:
    return job.queue == other.queue and job.priority > other.priority
