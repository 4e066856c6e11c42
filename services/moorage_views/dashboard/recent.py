"""The last decisions up to a moment."""

import re
from collections import deque
from contextlib import aclosing

from moorage_journal.seeking import last_before
from moorage_log.interface import Log
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from moorage_views.answers import Answers
from moorage_views.dashboard.records import facts_in, records_with
from moorage_views.listings import Row
from moorage_views.quoting import without_quoted_env

_TYPES = "admit", "preempt", "resize", "reserve", "unreserve", "stop", "finish", "reject"
_HAS_ONE = re.compile(rb'\{"type":"(?:%b)","v":' % "|".join(_TYPES).encode())
_FIELDS = (
    *("type", "seq", "step", "time", "reason", "job", "uid", "node", "for", "for_uid", "attempt", "start", "stop"),
    *("counts", "nodes", "claim", "start_by", "requeue", "outcome", "cause", "message", "flavors", "domain"),
)
_FIRST_WINDOW = 256  # offsets


async def recent_decisions(answers: Answers, at: str | None) -> Row:
    """The newest first. `seq` is that of the last decision of any type, after which a stream goes on."""
    view, log = await answers.view(at), answers.log
    last, seq = view.step, view.state.seq
    start, end = await log.start(Topic.JOURNAL), (await last_before(log, lambda step, _: step > last)).position
    found: list[Row] = []
    size = _FIRST_WINDOW
    while end > start and len(found) < limits.DASHBOARD_PAGE:
        found += await _last_between(log, max(start, end - size), end)
        end, size = end - size, size * 4
    return {"seq": seq, "decisions": [_public(fact) for fact in found[: limits.DASHBOARD_PAGE]]}


def _public(decision: Row) -> Row:
    row = {name: decision[name] for name in _FIELDS if name in decision}
    if "groups" in decision:  # Not their `run`, which can hold secrets.
        row["groups"] = {name: {"resources": group["resources"]} for name, group in decision["groups"].items()}
    return row | {"message": without_quoted_env(row["message"])} if row["type"] == "reject" else row


async def _last_between(log: Log, start: int, end: int) -> list[Row]:
    last = deque[bytes](maxlen=limits.DASHBOARD_PAGE)
    async with aclosing(records_with(log, _HAS_ONE, start, end)) as records:
        async for record in records:
            last.append(record)
    found: list[Row] = []
    while last and len(found) < limits.DASHBOARD_PAGE:
        found += [fact for fact in reversed(facts_in(last.pop())) if fact["type"] in _TYPES]
    return found
