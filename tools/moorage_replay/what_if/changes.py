"""The file of changes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import orjson

from moorage_engine import facts
from moorage_replay.what_if.observing import CLUSTER_EVENTS
from moorage_schemas import limits
from moorage_schemas.parsing import load_record
from moorage_simulator import cluster, foreign
from moorage_simulator.event_files import FileRecord, records_in
from moorage_simulator.text import UnreadableInput, name_of, read_lines
from moorage_simulator.workload import timed


class Change(NamedTuple):
    time: int  # from which it holds
    event: facts.Event
    named: frozenset[str]  # the fields that its text has
    source: facts.Source

    @property
    def place(self) -> str:
        return f"{self.source.file}:{self.source.line}"

    def error(self, cause: str) -> UnreadableInput:
        return UnreadableInput(self.source.file or "", self.source.line, cause)


def read_changes(path: str, warn: Callable[[str], None] = lambda _: None) -> list[Change]:
    """One bad event refuses the file: a result without it would answer another question."""
    lines = read_lines(path)
    start = list(islice(lines, foreign.LINES_TO_RECOGNISE))
    if not foreign.recognises(start):
        return _changes(name_of(path), records_in(path, chain(start, lines)))
    events, notes = foreign.imported([foreign.read_foreign(path, chain(start, lines))])
    for note in notes:
        warn(note)
    return _changes(name_of(path), (FileRecord(place.line, record) for place, record in events))


def added_nodes(kinds: Sequence[cluster.Nodes], taken: Collection[str]) -> list[Change]:
    if sum(kind.number for kind in kinds) > limits.NODES:
        raise UnreadableInput("--nodes", None, f"too many nodes; the limit is {limits.NODES:,}")
    return _changes("--nodes", (FileRecord(0, orjson.dumps(event)) for event in cluster.node_events(kinds, taken)))


def _changes(file: str, records: Iterable[FileRecord]) -> list[Change]:
    changes, time = [], 0
    for record in records:
        ((_, event, source),) = timed(file, [record])
        if isinstance(event, facts.Reject):
            raise UnreadableInput(file, record.line, event.message)
        if not isinstance(event, CLUSTER_EVENTS):
            kinds = ", ".join(kind.type for kind in CLUSTER_EVENTS)
            raise UnreadableInput(file, record.line, f"{event.type} is no change that a what-if takes; use {kinds}")
        time = time if event.time is None else event.time
        changes.append(Change(time, event, frozenset(load_record(record.record)), source))
    return changes
