"""What a recorded job did, in a form that can be played again at another time, place and size.

A group's work is counted in tasks times milliseconds, from the admission. So it includes the time that a start takes.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from moorage_engine import facts


class End(NamedTuple):
    """Tasks that ended by themselves."""

    work: int
    outcome: str
    ranks: frozenset[int] | None = None  # None: all that ran
    place: int = -1  # among the journal's events, to keep the order of those that come at one time


class Cue(NamedTuple):
    """An event that was sent to a job while it ran."""

    ran: int  # for so long, over all attempts
    place: int
    event: facts.Event


@dataclass(slots=True)
class Stint:
    """One attempt of one group."""

    work: int = 0
    ends: list[End] = field(default_factory=list)
    closed: bool = False  # no task ran on after the step of its last end


class Script(NamedTuple):
    """A block has the ends of one recorded attempt. The last block is repeated as need be; if empty, it never ends."""

    blocks: list[list[End]]
    keeps_progress: bool


@dataclass(slots=True, eq=False)
class RecordedGroup:
    stints: list[Stint] = field(default_factory=list)
    stops: list[list[int]] = field(default_factory=list)  # for each order to stop, how long each task took
    flavors: tuple[str | None, ...] = ()  # of its attempts

    @property
    def was_seen_to_end(self) -> bool:
        ends = self.stints[-1].ends if self.stints else []
        return any(end.outcome == "failed" or (end.outcome == "succeeded" and end.ranks is None) for end in ends)

    def script(self, checkpoint: bool, assumed_end: End | None) -> Script:
        """A group that later ended after less work than it had done before cannot have begun afresh."""
        tails: list[list[list[End]]] = [[]] if self.was_seen_to_end else [[[]]]
        if assumed_end and not self.was_seen_to_end:
            tails.insert(0, [[assumed_end]])
        for tail in tails if not checkpoint else ():
            if _agree(self.stints, blocks := _blocks(self.stints) + tail):
                return Script(blocks, False)
        stints = _cumulative(self.stints)
        tail = next((tail for tail in tails if _agree(stints, _blocks(stints) + tail)), tails[-1])
        return Script(_blocks(stints) + tail, True)


@dataclass(slots=True, eq=False)
class RecordedJob:
    submission: facts.JobSubmitted
    groups: dict[str, RecordedGroup]
    starts: list[int | None] = field(default_factory=list)  # how long each attempt took to start; None: it timed out
    cues: list[Cue] = field(default_factory=list)
    ran: int = 0
    outcome: str | None = None


def _blocks(stints: list[Stint]) -> list[list[End]]:
    return [stint.ends for stint in stints if stint.ends]


def _agree(stints: list[Stint], blocks: list[list[End]]) -> bool:
    """Whether no attempt would have come to an end that belongs to a later one."""
    upcoming = 0
    for stint in stints:
        upcoming += bool(stint.ends)
        if not stint.closed and any(block and block[0].work <= stint.work for block in blocks[upcoming : upcoming + 1]):
            return False
    return True


def _cumulative(stints: list[Stint]) -> list[Stint]:
    earlier, joined = 0, []
    for stint in stints:
        ends = [end._replace(work=earlier + end.work) for end in stint.ends]
        earlier += stint.work
        joined.append(Stint(earlier, ends, stint.closed))
    return joined
