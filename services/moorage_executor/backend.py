"""What the reconciler asks of a way to run tasks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from moorage_schemas.decisions import Assignment


class Ending(NamedTuple):
    outcome: Literal["succeeded", "failed", "stopped"]
    exit_code: int | None = None
    message: str | None = None


class Launched(NamedTuple):
    """A task that was launched once, and must never be launched again."""

    id: int
    job: str
    uid: int
    grace: float
    ending: Ending | None = None  # None while it may be alive
    pending: bool = False  # It holds its room, but does not run yet.


class Size(NamedTuple):
    """How many tasks each group of a job has now, on all nodes together."""

    job: str
    uid: int
    counts: Mapping[str, int]


class Observer(Protocol):
    def started(self, task: Launched) -> None:
        """For a task that is pending, it is called again once that runs."""

    def ended(self, task: Launched) -> None:
        """Nothing of the task is left, so its room is free. One that could not start ends without having started."""


class Backend(Protocol):
    def open(self, origin: str, observer: Observer) -> list[Launched]:
        """Become the node's only executor, or raise `NodeTaken`. Returns what was launched under this origin.

        Those without an ending are adopted: the observer hears of their end, even if that is past.
        """

    async def launch(self, tasks: Sequence[Assignment], sizes: Mapping[int, Size]) -> None:
        """Record the tasks durably, and then start them. The observer hears of each before this returns.

        `sizes` has the present size of their jobs, by uid. A task's own `counts` are those that it was started with.
        """

    def resize(self, size: Size) -> None:
        """Let the job's tasks know, if any run here."""

    def stop(self, task: int, grace: float) -> None:
        """Ask a task to end, and end it after `grace` seconds. A repeat can only bring that moment forward."""

    def retain(self, tasks: Collection[int]) -> None:
        """Forget all other tasks: the scheduler will not list them again."""


class OwnMachine(Backend, Protocol):
    """The back end of an executor that has one node."""

    def has_served(self, cluster: str) -> bool:
        """An executor of this node has reached a cluster of this name before."""

    def close(self) -> None:
        """Tasks that are alive run on, for the next executor."""
