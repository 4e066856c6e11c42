"""Which jobs a rehearsal with more nodes has started, and which still lack room."""

from collections.abc import Iterable, Iterator
from itertools import count

from moorage_engine import facts
from moorage_engine.index import Index
from moorage_engine.index.line import Line
from moorage_engine.state import Job
from moorage_engine.waiting import why_it_waits
from moorage_schemas.reasons import Reason

_FOR_LACK_OF_ROOM = (Reason.NO_ROOM, Reason.EXCEEDS_NODES, Reason.ROOM_RESERVED, Reason.ROOM_KEPT)


def new_names() -> Iterator[str]:
    """No real node's name begins like these."""
    return (f"+{number}" for number in count(1))


def lines_for_any_node(index: Index) -> list[Line]:
    return [line for backlog in index.backlogs.values() if not backlog.pinned for line in backlog.lines.values()]


def candidates(index: Index) -> dict[int, Job]:
    """By uid. The holder of a claim is none: it starts without new nodes, once its victims have stopped."""
    return {job.uid: job for job in index.places if not job.required_node and not job.claimed}


def started(step: Iterable[facts.Fact], among: dict[int, Job]) -> list[facts.Admit]:
    return [fact for fact in step if isinstance(fact, facts.Admit) and fact.uid in among and among[fact.uid].runs_on]


def lacks_room(index: Index, line: Line) -> bool:
    front = line.front()
    return front is not None and why_it_waits(index, front.job) in _FOR_LACK_OF_ROOM
