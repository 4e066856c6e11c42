"""The last decisions up to a moment."""

from contextlib import aclosing

from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.listings import Row

_TYPES = {"admit", "preempt", "resize", "reserve", "unreserve", "stop", "finish", "reject"}
# Not `groups`, whose `run` can hold secrets.
_FIELDS = (
    *("type", "seq", "step", "time", "reason", "job", "uid", "node", "for", "for_uid", "attempt", "start", "stop"),
    *("counts", "nodes", "claim", "start_by", "requeue", "outcome", "cause", "message"),
)
_WINDOWS = 8, 128, 1024, 8192  # steps, each further back. The first is small, since a step can have megabytes.


async def recent_decisions(answers: Answers, at: str | None) -> Row:
    """The newest first. `seq` is that of the last decision of any type, after which a stream goes on."""
    view = await answers.view(at)
    last, seq = view.step, view.state.seq
    found: list[Row] = []
    for size in _WINDOWS:
        if last < 1 or len(found) >= limits.DASHBOARD_PAGE:
            break
        async with aclosing(answers.timeline.steps(max(last - size + 1, 1), last)) as steps:
            found += reversed([fact async for step in steps for fact in step.facts if fact["type"] in _TYPES])
        last -= size
    decisions = [{name: fact[name] for name in _FIELDS if name in fact} for fact in found[: limits.DASHBOARD_PAGE]]
    return {"seq": seq, "decisions": decisions}
