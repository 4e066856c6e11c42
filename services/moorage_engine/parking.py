"""Parking: a job that could not start even in an empty cluster reserves nothing and blocks nobody."""

from moorage_engine import placement
from moorage_engine.index.demand import Choice
from moorage_engine.index.line import Line
from moorage_engine.quotas import entitles, less_what_is_kept
from moorage_engine.state import Queue, State
from moorage_schemas.reasons import Reason


def nodes_could_hold(choice: Choice) -> bool:
    return choice.shape.known and isinstance(placement.on_empty_nodes(choice), dict)


def judge(state: State, queue: Queue | None, line: Line) -> None:
    """Sets the flavors that jobs of this kind could have in this queue, and why they are parked if they are."""
    line.choices, line.parked = [], _whatever_it_asks_for(queue, line)
    if line.parked or queue is None:
        return
    reasons = {choice: reason_on(choice, state, queue, line) for choice in line.demand.choices}
    line.choices = [choice for choice, reason in reasons.items() if reason is None]
    if not line.choices:
        line.parked = reasons[most_telling(line)]
    elif line.users and is_held_back(line):
        line.parked = Reason.AT_USER_LIMIT


def most_telling(line: Line) -> Choice:
    """The best that is open to it. If none is, the best that the nodes could hold."""
    choices = line.choices or line.demand.choices
    return next((choice for choice in choices if choice.holdable), choices[0])


def reason_on(choice: Choice, state: State, queue: Queue, line: Line) -> Reason | None:
    shape = choice.shape
    if not shape.known:
        return Reason.EXCEEDS_NODES
    ask = shape.least.ask
    for limit in queue.limits:
        room = less_what_is_kept(limit, queue, limit.size, lambda _: 0) if limit.keepers else limit.size
        if not ask.fits(room) and (choice.holdable or limit is not state.cluster):
            return Reason.EXCEEDS_LIMIT
    if queue.user_limited and not all(ask.fits(user.size) for user in state.user_ledgers(queue, line.kind.user)):
        return Reason.EXCEEDS_LIMIT
    must_be_entitled = not line.kind.preemptible and any(state.in_quotas[name] for name in shape.asked)
    if must_be_entitled and not entitles(queue, ask, ask.vector):
        return Reason.EXCEEDS_QUOTA
    return None if choice.holdable else Reason.EXCEEDS_NODES


def is_held_back(line: Line) -> bool:
    return not any(all(choice.shape.least.ask.fits(user.free) for user in line.users) for choice in line.choices)


def _whatever_it_asks_for(queue: Queue | None, line: Line) -> Reason | None:
    if queue is None:
        return Reason.UNKNOWN_QUEUE
    if queue.children:
        return Reason.QUEUE_NOT_LEAF
    if line.kind.barred:
        return line.kind.barred
    return Reason.REQUIRED_NODE_NOT_ALLOWED if line.backlog.pinned and not queue.spec.allow_required_node else None
