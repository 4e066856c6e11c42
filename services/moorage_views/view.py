"""The cluster at one moment."""

from moorage_engine.index.whole import Index
from moorage_journal.history import History


class View:
    def __init__(self, history: History) -> None:
        self.history = history
        self.state = history.state
        self._index: Index | None = None
        self._indexed_step = history.step

    @property
    def step(self) -> int:
        return self.history.step

    @property
    def time(self) -> int:
        """The moment, which may be later than the step."""
        return self.state.time

    @property
    def index(self) -> Index:
        if self._index is None or self._indexed_step != self.step:
            self._index, self._indexed_step = Index(self.state), self.step
        return self._index

    def move_to(self, time: int) -> None:
        """Time alone ends a back-off or a `min_runtime`, and the journal has a step for that only if more followed."""
        goes_back, self.state.time = time < self.state.time, time
        if goes_back or (self._index and self._index.alarms.first_time() <= time):
            self._index = None
