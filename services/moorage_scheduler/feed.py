"""What the step loop needs of a log, beside its writer: to be elected, and to be given inputs."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from moorage_log.interface import Record
from moorage_schemas.topics import Topic

# A leader that is silent for this long is replaced. It is the least that a broker allows by default.
SESSION_SECONDS = 6.0


class Deposed(Exception):
    """This scheduler's term is over. Its message says why."""


class Batch(NamedTuple):
    records: list[Record]
    # With these records, all that the nodes topic held at this time (of `time.monotonic`) has been handed over.
    nodes_read_at: float | None


class Feed(Protocol):
    """Serves one term: from joining the election until leadership is lost or given up."""

    async def join(self) -> bool:
        """Join the election, and say whether this scheduler has won it at once."""

    async def elected(self) -> None:
        """Wait for this scheduler's turn."""

    async def resume(self, offsets: Mapping[Topic, int]) -> None:
        """Read the inputs from these offsets on."""

    async def poll(self, timeout: float) -> Batch:
        """The inputs of the next step: no record twice, and none left out. It may return early with none."""

    async def close(self) -> None:
        """Leave the election. Returns promptly, even with the log gone."""
