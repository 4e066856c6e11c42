"""What the executor asks of the scheduler's state. It may not import the journal, so it is given the answers."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol


class GuestJob(NamedTuple):
    pods: list[str]  # their uids
    user: str | None
    is_admitted: bool


class Known(NamedTuple):
    cordons: Mapping[str, str | None]  # of the nodes that are mirrored, the reason of each one's cordon
    guests: Mapping[str, GuestJob]
    queues: Collection[str]
    started: Collection[int]  # the tasks on those nodes that were reported to run


class Wait(NamedTuple):
    reason: str
    text: str


class Inquiry(Protocol):
    async def known(self) -> Known: ...

    async def waits(self, told: Mapping[str, str | None]) -> Mapping[str, Wait]:
        """Of these jobs, some or all of those that wait for another reason than they were told."""
