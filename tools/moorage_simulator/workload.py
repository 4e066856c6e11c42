"""The files of a simulation, as one list of inputs in order of time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import orjson

from moorage_engine import facts
from moorage_scheduler.intake import intake
from moorage_schemas.parsing import load_record
from moorage_schemas.reasons import Reason
from moorage_schemas.values import parse_time
from moorage_simulator.event_files import JSON_SUFFIXES, YAML_SUFFIXES, FileRecord, records_in
from moorage_simulator.text import UnreadableInput, name_of, read_lines, suffix_of
from moorage_simulator.traces import swf

EVENTS = "events"
TRACES = {"swf": swf}

_LINES_TO_RECOGNISE = 200


class Timed(NamedTuple):
    time: int
    item: facts.Event | facts.Reject
    source: facts.Source


@dataclass
class Workload:
    inputs: list[Timed] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


def load_workload(paths: Iterable[str], file_format: str | None = None) -> Workload:
    """At equal times, inputs keep the order of the files, and of the lines within each."""
    workload = Workload()
    for path in paths:
        file, lines = name_of(path), read_lines(path)
        start = list(islice(lines, _LINES_TO_RECOGNISE))
        lines = chain(start, lines)
        recognised = (
            name for name, trace in TRACES.items() if suffix_of(path) == f".{name}" or trace.recognises(start)
        )
        found = next(recognised, EVENTS)
        # `--format` names the format of traces, and leaves the files of events beside them alone.
        if file_format and (found != EVENTS or suffix_of(path) not in JSON_SUFFIXES + YAML_SUFFIXES):
            found = file_format
        if found == EVENTS:
            records = records_in(path, lines)
        else:
            trace = TRACES[found].read(file, lines)
            workload.skipped += trace.skipped
            records = (FileRecord(line, orjson.dumps(event)) for line, event in trace.events)
        inputs = list(timed(file, records))
        _refuse_if_no_events(file, inputs)
        workload.inputs += inputs
    workload.inputs.sort(key=lambda timed: timed.time)
    return workload


def timed(file: str, records: Iterable[FileRecord]) -> Iterator[Timed]:
    """An event without `time` has that of the one before, at first 0."""
    time = 0
    for line, record in records:
        source = facts.Source(file=file, line=line)
        item = intake(record, source)
        if isinstance(item, facts.Reject):
            with suppress(ValueError):
                time = parse_time(load_record(record).get("time"))
        elif item.time is not None:
            time = item.time
        yield Timed(time, item, source)


def _refuse_if_no_events(file: str, inputs: list[Timed]) -> None:
    """A bad line is rejected, as the service would reject it. But a file of nothing else is the wrong file."""
    if not inputs:
        raise UnreadableInput(file, None, "it holds no events")
    if all(isinstance(item, facts.Reject) and item.reason == Reason.MALFORMED for _, item, _ in inputs):
        first = inputs[0].item
        assert isinstance(first, facts.Reject)
        raise UnreadableInput(file, first.source.line, first.message)
