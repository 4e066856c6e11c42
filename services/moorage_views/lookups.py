"""What a command has to know before it waits for a job, shows its output, lists the past, or changes a queue."""

from moorage_engine.state import FinishedJob
from moorage_journal.lives import Life
from moorage_schemas.events import JobSubmitted, QueueRemoved, QueueSet
from moorage_schemas.topics import Topic
from moorage_schemas.values import shown, written
from moorage_views.answers import Answers
from moorage_views.errors import NotFound
from moorage_views.listings import Row, settings_of
from moorage_views.pending import pending_events


async def find_job(answers: Answers, job: str) -> Row | None:
    """The last job of this name. None while its submission is stored, but no scheduler has taken it."""
    history = (await answers.view()).history
    if job not in history.state.jobs:
        history, pending = await pending_events(
            answers.log, history, Topic.JOBS, lambda event: isinstance(event, JobSubmitted) and event.job == job
        )
        if pending:
            return None
    row: Row = {"job": job, "step": history.step, "seq": history.state.seq, "groups": [], "elastic": False}
    if isinstance(found := history.state.find(job), FinishedJob):
        return row | {"uid": found.uid, "outcome": found.outcome}
    if found is not None:
        return row | {"uid": found.uid, "outcome": None, "groups": list(found.shape.groups), "elastic": found.elastic}
    life = await _life(answers, job, row["step"])  # The state remembers only so many finished jobs.
    (finish,) = life.facts("finish")
    return row | {"uid": life.uid, "outcome": finish["outcome"]}


async def moment(answers: Answers, at: str) -> Row:
    """The last step at or before a moment."""
    point = await answers.locate(at)
    return {"step": point.step, "time": written(point.time)}


async def starts(answers: Answers, job: str, uid: int, step: int) -> list[Row]:
    """The job's admissions and resizes up to this step, without what its tasks run."""
    life = await _life(answers, job, step, uid)
    return [decision | {"groups": {}} for decision in life.facts("admit", "resize")]


async def queue_settings(answers: Answers, queue: str) -> Row:
    """The fields of the `queue.set` that would leave it as it is, once all that is stored has been taken."""
    history, pending = await pending_events(
        answers.log,
        (await answers.view()).history,
        Topic.QUOTAS,
        lambda event: isinstance(event, QueueSet | QueueRemoved) and event.queue == queue,
    )
    if pending and isinstance(pending[-1], QueueSet):
        return pending[-1].model_dump(exclude={"type", "id", "by", "v", "time"})
    if pending or queue not in history.state.queues:
        return {"queue": queue}
    return settings_of(history.state.queues[queue])


async def _life(answers: Answers, job: str, step: int, uid: int | None = None) -> Life:
    if (life := await answers.timeline.life_of(job, step, uid)) is None:
        cluster = answers.log.cluster
        raise NotFound(f"no job is named {shown(job)} in the cluster {cluster}; `moorage jobs --all` lists them")
    return life
