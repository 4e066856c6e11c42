"""Which jobs a rehearsal with more nodes has started, and which still lack room."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from moorage_engine import facts
from moorage_engine.explain.flavors import reason_for
from moorage_engine.index.line import Line
from moorage_engine.index.whole import Index
from moorage_engine.shapes import Group, Shape
from moorage_engine.state import Job
from moorage_engine.waiting import why_it_waits
from moorage_schemas.reasons import Reason

_FOR_LACK_OF_ROOM = (Reason.NO_ROOM, Reason.EXCEEDS_NODES, Reason.ROOM_RESERVED, Reason.ROOM_KEPT)
_ON_ONE_FLAVOR = (Reason.AT_LIMIT, Reason.AT_USER_LIMIT, Reason.AT_QUOTA, Reason.EXCEEDS_LIMIT, Reason.EXCEEDS_QUOTA)


def new_names() -> Iterator[str]:
    """No real node's name begins like these."""
    return (f"+{number}" for number in count(1))


def lines_for_any_node(index: Index) -> list[Line]:
    return [line for backlog in index.backlogs.values() if not backlog.pinned for line in backlog.lines.values()]


def shapes_for_any_node(index: Index) -> list[Shape]:
    return list({line.kind.shape: None for line in lines_for_any_node(index)})


def candidates(index: Index) -> dict[int, Job]:
    """By uid. The holder of a claim is none: it starts without new nodes, once its victims have stopped."""
    return {job.uid: job for job in index.places if not job.required_node and not job.claimed}


def started(step: Iterable[facts.Fact], among: dict[int, Job]) -> list[facts.Admit]:
    return [fact for fact in step if isinstance(fact, facts.Admit) and fact.uid in among and among[fact.uid].runs_on]


def lacks_room(index: Index, line: Line, could_use: Callable[[Group], object]) -> bool:
    """On some flavors with which a group could use more nodes."""
    front = line.front
    choices = [choice for choice in line.demand.choices if any(map(could_use, choice.shape.groups.values()))]
    if front is None or not choices:
        return False
    reason = why_it_waits(index, front.job)
    if len(line.demand.choices) == 1 or reason not in (*_FOR_LACK_OF_ROOM, *_ON_ONE_FLAVOR):
        return reason in _FOR_LACK_OF_ROOM
    return any(reason_for(choice, index, front.job) in _FOR_LACK_OF_ROOM for choice in choices)
