"""The events behind a decision, and who sent them. The journal does not link the two, so they are matched by step."""

from collections.abc import Collection

from moorage_journal.chain import StoredStep
from moorage_schemas.values import written
from moorage_views.explaining.phrases import Row

_KINDS = ("job.submitted", "job.updated", "queue.set", "node.cordoned", "node.removed", "tasks.ended")
_BY_NODE = {"node_drained": "node.cordoned", "node_lost": "node.removed"}


class Events:
    """Those of one step."""

    def __init__(self, step: StoredStep) -> None:
        self._step = step
        self._of: dict[str, list[Row]] = {kind: [] for kind in _KINDS}
        for fact in step.facts:
            if fact["type"] in self._of:
                self._of[fact["type"]].append(fact)

    def submission(self, uid: int) -> list[Row]:
        return [told(event, self._step) for event in self._of["job.submitted"] if event["uid"] == uid]

    def changes(self, job: str, queues: Collection[str]) -> list[Row]:
        """To a job, or to one of these queues: the last of each."""
        to_queues = {event["queue"]: event for event in self._of["queue.set"] if event["queue"] in queues}
        to_the_job = [event for event in self._of["job.updated"] if event["job"] == job]
        return [told(event, self._step) for event in (*to_queues.values(), *to_the_job[-1:])]

    def drains(self) -> list[Row]:
        return [told(event, self._step) for event in self._of["node.cordoned"] if event["drain"]][-1:]

    def of_cause(self, decision: Row) -> list[Row]:
        """What the `cause` of a stop or a shrink names: a node's loss, or a task's report."""
        cause = decision.get("cause", {})
        if kind := _BY_NODE.get(decision["reason"]):
            events = [one for one in self._of[kind] if one["node"] == cause.get("node") and one.get("drain", True)]
        else:
            events = [one for one in self._of["tasks.ended"] if cause.get("task") in one["tasks"]]
        return [told(event, self._step) for event in events[:1]]


def told(event: Row, step: StoredStep) -> Row:
    about = {key: event[key] for key in ("type", "job", "uid", "queue", "node") if key in event}
    quota = {"quota": event.get("quota", {})} if event["type"] == "queue.set" else {}
    return about | quota | {"by": event.get("by") or event.get("user"), "step": step.number, "time": written(step.time)}
