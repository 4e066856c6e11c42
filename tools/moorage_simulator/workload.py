"""The files of a simulation, as one list of inputs in order of time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from moorage_engine import facts
from moorage_scheduler.intake import intake
from moorage_schemas import limits
from moorage_schemas.parsing import load_record
from moorage_schemas.reasons import Reason
from moorage_schemas.values import parse_time
from moorage_simulator import cluster
from moorage_simulator.event_files import FileRecord
from moorage_simulator.foreign import Foreign, imported
from moorage_simulator.formats import read_file
from moorage_simulator.submissions import Submissions
from moorage_simulator.text import UnreadableInput, name_of
from moorage_simulator.traces import Trace, swf


class Timed(NamedTuple):
    time: int
    item: facts.Event | facts.Reject
    source: facts.Source


@dataclass(frozen=True)
class Options:
    file_format: str | None = None
    sacct_fields: str | None = None
    nodes: Sequence[cluster.Nodes] = ()
    borrowing: bool = True
    elastic: bool = False


@dataclass
class Workload:
    inputs: list[Timed] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)  # what the user should know before trusting the result


class _File(NamedTuple):
    name: str
    inputs: list[Timed]
    trace: Trace


def load_workload(paths: Iterable[str], options: Options | None = None) -> Workload:
    """At equal times, inputs keep the order of the files, and of the lines within each.

    The nodes and queues that are made up come first of all, so that a file of events can replace them.
    """
    options = options or Options()
    files = _load_all(paths, options)
    _refuse_idle_options(files, options)
    workload = Workload(_made_up_nodes(files, options))
    nodes = _nodes_in(workload.inputs, *(file.inputs for file in files))
    _add_queues(workload, files, nodes, options)
    submissions = Submissions(nodes, options.elastic)
    for name, inputs, trace in files:
        workload.inputs += inputs
        workload.inputs += _timed_events(name, submissions.of(trace.jobs))
        workload.skipped += trace.skipped
        workload.notes += trace.notes
    workload.skipped += Counter(duplicate=submissions.duplicates)
    workload.notes += [*submissions.notes(), *_lacking_resources(workload.inputs, nodes)]
    workload.inputs.sort(key=lambda timed: timed.time)
    return workload


def _load_all(paths: Iterable[str], options: Options) -> list[_File]:
    """Those of other schedulers are imported together, and stand where the first of them does."""
    files: list[_File] = []
    foreign: list[Foreign] = []
    position = 0
    for path in paths:
        content = read_file(path, options.file_format, options.sacct_fields)
        if isinstance(content, Foreign):
            position = position if foreign else len(files)
            foreign.append(content)
        else:
            files.append(_load(name_of(path), content, options))
    if foreign:
        events, notes = imported(foreign)
        inputs = [it for (file, line), record in events for it in timed(file, [FileRecord(line, record)])]
        files.insert(position, _File("<imported>", inputs, Trace(notes=notes)))
    return files


def _load(file: str, content: Trace | Iterator[FileRecord], options: Options) -> _File:
    if not isinstance(content, Trace):
        inputs = list(timed(file, content))
        _refuse_if_no_events(file, inputs)
        return _File(file, inputs, Trace())
    events = content.events
    if options.nodes and events and events[0][1].get("node") == swf.NODE:
        events = events[1:]
        content.notes.append(f"{file}: --nodes replaces its machine, and each job must fit one node")
    return _File(file, list(_timed_events(file, events)), content)


def _refuse_idle_options(files: list[_File], options: Options) -> None:
    if options.elastic and not any(file.trace.jobs for file in files):
        raise UnreadableInput("--elastic", None, "it is for the jobs of a Philly, openb or sacct trace; none is given")
    if not options.borrowing and not any(file.trace.tenants for file in files):
        raise UnreadableInput("--no-borrowing", None, "it is for the quotas of a list of tenants, like philly_vc.csv")


def _made_up_nodes(files: list[_File], options: Options) -> list[Timed]:
    given = {node.node for node in _nodes_in(*(file.inputs for file in files))}
    source, kinds = "--nodes", options.nodes
    if not kinds and not given:
        if owners := next((file for file in files if file.trace.tenants), None):
            owned = cluster.Nodes(sum(_tenants_in(files).values()), {"gpu": cluster.GPUS_PER_TENANT_NODE})
            source, kinds = owners.name, [owned]
        elif homeless := next((file for file in files if file.trace.jobs), None):
            cause = "this trace has no nodes; give some, like --nodes 64xcpu=96,gpu=8, or a file of nodes beside it"
            raise UnreadableInput(homeless.name, None, cause)
    if sum(kind.number for kind in kinds) > limits.NODES:
        raise UnreadableInput(source, None, f"too many nodes; the limit is {limits.NODES:,}")
    inputs = list(_timed_events(source, enumerate(cluster.node_events(kinds, given), 1)))
    if reject := next((item for _, item, _ in inputs if isinstance(item, facts.Reject)), None):
        raise UnreadableInput(source, None, reject.message)
    return inputs


def _add_queues(workload: Workload, files: list[_File], nodes: list[facts.NodeSet], options: Options) -> None:
    names = {job.queue for file in files for job in file.trace.jobs if job.queue}
    quotas = {}
    if tenants := _tenants_in(files):
        gpus = sum({node.node: node.resources.get("gpu", 0) for node in nodes}.values()) // 1000
        quotas = cluster.scaled_quotas(tenants, gpus)
        if gpus != (owned := sum(tenants.values()) * cluster.GPUS_PER_TENANT_NODE):
            workload.notes.append(f"the tenants' quotas are scaled from {owned:,} GPUs to the {gpus:,} of the nodes")
        if unlisted := sorted(names - tenants.keys()):
            workload.notes.append(f"tenants that are not listed have no quota: {', '.join(unlisted)}")
    events = cluster.queue_events(names, quotas, options.borrowing)
    workload.inputs += _timed_events("<queues of the traces>", enumerate(events, 1))


def _tenants_in(files: list[_File]) -> dict[str, int]:
    return {name: nodes for file in files for name, nodes in file.trace.tenants.items()}


def _nodes_in(*lists: list[Timed]) -> list[facts.NodeSet]:
    return [item for inputs in lists for _, item, _ in inputs if isinstance(item, facts.NodeSet)]


def _lacking_resources(inputs: list[Timed], nodes: list[facts.NodeSet]) -> list[str]:
    offered = {name for node in nodes for name, amount in node.resources.items() if amount}
    lacking = Counter(
        name
        for _, job, _ in inputs
        if isinstance(job, facts.JobSubmitted)
        for name in {name for group in job.groups for name, amount in group.resources.items() if amount} - offered
    )
    return [
        f"no node has {name}, so the jobs that ask for it can never start: {jobs:,}"
        for name, jobs in sorted(lacking.items())
    ]


def _timed_events(file: str, events: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Timed]:
    return timed(file, (FileRecord(line, _encoded(event)) for line, event in events))


def _encoded(event: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(event)
    except TypeError:  # a byte that is not UTF-8, or a huge number: intake names it as it rejects the event
        return json.dumps(event, ensure_ascii=False).encode(errors="surrogateescape")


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
