"""Why a job waits, and what has happened to it. The engine finds the facts; this package puts them into words."""

from moorage_engine.state import Phase, State
from moorage_schemas import limits
from moorage_schemas.values import shown, written
from moorage_views.answers import Answers
from moorage_views.errors import BadQuestion, NotFound
from moorage_views.explaining.history import Past, past_of
from moorage_views.explaining.nearest import nearest
from moorage_views.explaining.phrases import Row, count, moment
from moorage_views.explaining.present import nothing_in_the_way, standing_of

__all__ = ["explain", "standing_of"]


async def explain(answers: Answers, job: str, uid: int | None = None, at: str | None = None) -> Row:
    """Without a uid, of the last job that had the name by then."""
    if len(job.encode(errors="replace")) > limits.NAME_BYTES:
        raise BadQuestion(f"job: no name is longer than {limits.NAME_BYTES} bytes")
    view = await answers.view(at)
    step, now, live = view.step, written(view.time), view.state.jobs.get(job)
    standing: Row | None = None
    if live and uid in (None, live.uid):
        standing = {"state": live.phase, "priority": live.priority} | standing_of(view.index, live)
    parents = {name: queue.spec.parent for name, queue in view.state.queues.items()}
    namesakes = [other.uid for other in view.state.finished if other.name == job]

    life = await answers.timeline.life_of(job, step, uid)
    if life is None:
        raise NotFound(await _why_not_found(answers, job, uid, at))
    past = await past_of(answers.timeline, job, life, lambda queue: _with_ancestors(queue, parents))
    row = standing or _finished(job, past, now)
    earlier_uid = max([other for other in namesakes if other < life.uid], default=None)
    row["summary"] += _of_its_past(row["state"], past, now)
    if earlier_uid:
        row["summary"].append(f"An earlier job had this name too; its uid is {earlier_uid}.")
    who = {"job": job, "uid": life.uid, "queue": past.submission["queue"], "user": past.submission.get("user")}
    history = {"history": past.entries, "history_omitted": past.omitted, "earlier_uid": earlier_uid}
    return who | {"step": step, "time": now, "outcome": None} | row | history


def _finished(name: str, past: Past, now: float) -> Row:
    finish = past.entries[-1]
    outcome = str(finish["outcome"]).replace("cancelled", "was cancelled").replace("_", " ")
    if finish["outcome"] == "cancelled" and finish["by"]:
        outcome += f" by {finish['by']}, and finished"
    stops = [entry["text"] for entry in past.entries if entry["type"] == "stop" and entry["reason"] == finish["reason"]]
    cause = stops[-1:] if finish["outcome"] in ("failed", "timed_out") else []
    return nothing_in_the_way() | {
        "state": Phase.FINISHED,
        "priority": past.priority,
        "reason": finish["reason"],
        "outcome": finish["outcome"],
        "summary": [f"{name} {outcome} at {moment(finish['time'], now)}.", *cause],
    }


def _of_its_past(phase: Phase, past: Past, now: float) -> list[str]:
    """What ended its last attempt, while that is why it does not run; else only how often it was evicted."""
    endings = [entry for entry in past.entries if entry["type"] in ("preempt", "stop")]
    told = []
    if endings and phase in (Phase.WAITING, Phase.STOPPING):
        told.append(f"Its last attempt was ended at {moment(endings[-1]['time'], now)}. {endings[-1]['text']}")
    if past.evictions > (bool(told) and endings[-1]["type"] == "preempt"):
        told.append(f"It has been evicted {'once' if past.evictions == 1 else count(past.evictions, 'time')}.")
    return told


def _with_ancestors(queue: str, parents: dict[str, str | None]) -> list[str]:
    path = [queue]
    while parent := parents.get(path[-1]):
        path.append(parent)
    return path


async def _why_not_found(answers: Answers, name: str, uid: int | None, at: str | None) -> str:
    last_step = (await answers.timeline.span()).last_step
    if at and (later := await answers.timeline.life_of(name, last_step, uid)):
        return f"job {shown(name)} had not been submitted by then; uid {later.uid} came in step {later.steps[0].number}"
    if uid is not None and (last := await answers.timeline.life_of(name, last_step)):
        return f"no job named {shown(name)} has had the uid {uid}; the last of that name has {last.uid}"
    guess = nearest(name, _names_in((await answers.view(at)).state))
    return f"no job is named {shown(name)}" + (f"; did you mean {shown(guess)}?" if guess else "")


def _names_in(state: State) -> set[str]:
    return {*state.jobs, *(job.name for job in state.finished)}
