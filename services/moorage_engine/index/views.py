"""The layers of openings that each kind of job sees, and the vacancies."""

from typing import NamedTuple

from moorage_engine.index.demand import Part
from moorage_engine.index.exposure import Exposure
from moorage_engine.index.openings import Ground, Layer, Reach
from moorage_engine.index.pools import Pool
from moorage_engine.index.vacancies import Vacancies
from moorage_engine.state import Node, Queue, State
from moorage_engine.vectors import Ask

# Nodes and priorities that are gone stay in them, so they are made anew now and then.
_CHANGES_FOR_EACH_NODE = 100
_VIEWS_FOR_EACH_QUEUE = 16
_SPARE = 100
_VACANCIES_KEPT = 256


class Hope(NamedTuple):
    """That victims on its own side entitle the job there, and maybe above."""

    side: Queue
    below: list[Layer]  # that have such victims
    layers: list[Layer]  # if it came true; as many of them are below the side


class View(NamedTuple):
    """The lowest come first."""

    reaches: tuple[Reach, ...]
    layers: list[Layer]
    hopes: list[Hope]


class Views:
    def __init__(self, state: State, clearing: dict[Node, None]) -> None:
        self.exposure = Exposure(state)
        self.known: dict[tuple[object, ...], View] = {}
        self._layers: dict[tuple[Reach, ...], Layer] = {(): Ground(self.exposure, clearing)}
        self._vacancies: dict[tuple[Ask, Pool], Vacancies] = {}

    def is_worn(self) -> bool:
        state = self.exposure.state
        has_many = len(self.known) > _VIEWS_FOR_EACH_QUEUE * (len(state.queues) + _SPARE)
        return has_many or self.exposure.changed.count > _CHANGES_FOR_EACH_NODE * (len(state.nodes) + _SPARE)

    def is_neglected(self) -> bool:
        """While nobody asks, what has changed piles up, with nodes that are long gone."""
        state = self.exposure.state
        return len(self.exposure.touched) > 2 * (len(state.nodes) + len(state.queues) + _SPARE)

    def vacancies_for(self, part: Part) -> Vacancies:
        if (key := (part.group.ask, part.pool)) not in self._vacancies:
            if len(self._vacancies) >= _VACANCIES_KEPT:
                self._vacancies.clear()
            self._vacancies[key] = Vacancies(*key, self.exposure.changed)
        return self._vacancies[key]

    def layers_for(self, reaches: tuple[Reach, ...]) -> list[Layer]:
        upward = [reaches[lowest:] for lowest in range(len(reaches) + 1)]
        self._layers.update({each: Layer(self.exposure, each) for each in upward if each not in self._layers})
        return [self._layers[each] for each in upward]
