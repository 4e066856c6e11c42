"""An engine in this process."""

import gc
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from moorage_engine import facts
from moorage_engine.state import State
from moorage_scheduler.intake import Input, intake
from moorage_scheduler.steps import Decider
from moorage_schemas import limits

Event = dict[str, Any]

_SOURCE = facts.Source()


class WrongOutcome(Exception):
    pass


def expect(found: object, expected: object, what: str) -> None:
    if found != expected:
        raise WrongOutcome(f"{what}: {found}, and not {expected}")


def node(number: int, **resources: object) -> Event:
    return {"type": "node.set", "node": f"n{number}", "resources": resources}


def queue(name: str, **fields: object) -> Event:
    return {"type": "queue.set", "queue": name, **fields}


def job(name: str, queue: str, resources: Mapping[str, object], **fields: object) -> Event:
    return {"type": "job.submitted", "job": name, "queue": queue, "resources": resources, **fields}


def ended(tasks: list[int], outcome: str = "succeeded") -> Event:
    return {"type": "tasks.ended", "tasks": tasks, "outcome": outcome}


def parsed(events: Iterable[Event]) -> list[Input]:
    return [(intake(orjson.dumps(event), _SOURCE), _SOURCE) for event in events]


class Driver:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.decider = Decider(State(), 0)
        self.state = self.decider.state
        self.seconds = 0.0  # of CPU time in the engine
        self.decided: Counter[str] = Counter()
        self.feed(events)
        self.start_timing()

    def start_timing(self) -> None:
        gc.collect()
        self.seconds = 0.0
        self.decided.clear()

    def feed(self, events: Iterable[Event], milliseconds: int = 1) -> list[facts.Fact]:
        """In steps of `INPUTS_PER_STEP`, until nothing is left to decide. Parsing is not timed."""
        inputs, made, now = parsed(events), list[facts.Fact](), self.state.time + milliseconds
        for first in range(0, len(inputs) or 1, limits.INPUTS_PER_STEP):
            made += self._step(inputs[first : first + limits.INPUTS_PER_STEP], now)
        while self.decider.engine.next_due() <= now:
            made += self._step([], now)
        expect([fact.message for fact in made if isinstance(fact, facts.Reject)][:1], [], "rejected")
        self.decided.update(fact.type for fact in made)
        return made

    def _step(self, inputs: list[Input], now: int) -> list[facts.Fact]:
        began = time.process_time()
        made = self.decider.step(self.state.step + 1, now, inputs)
        self.seconds += time.process_time() - began
        return made
