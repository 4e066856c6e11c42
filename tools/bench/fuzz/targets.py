"""What is fuzzed. A target takes any bytes, lets only its parser's own errors pass, and raises for anything else."""

import asyncio
import gzip
import tempfile
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from moorage.cli.describing import describe
from moorage_executor.errors import CannotRun
from moorage_executor.orders import OrderReader, Start
from moorage_executor.process.invocation import Provisions, invocation_of
from moorage_executor.process.secrets import Secrets
from moorage_journal.chain import FIRST_HASH, Chain, JournalError, sealed
from moorage_journal.exports import contents_of_file, decisions_in_file
from moorage_journal.file_log import FileLog
from moorage_journal.history import History
from moorage_journal.importing import checked_head
from moorage_journal.ranges import read_topic
from moorage_journal.snapshots import is_part
from moorage_log.interface import LogError, Record
from moorage_replay.verify import Verifier
from moorage_scheduler.steps import Sequencer
from moorage_schemas import limits
from moorage_schemas.decisions import Assignment, Assignments
from moorage_schemas.topics import Topic
from moorage_schemas.values import Number, parse_duration, parse_quantity, parse_time, written
from moorage_simulator.cluster import Nodes
from moorage_simulator.event_files import read_events
from moorage_simulator.simulation import Simulation
from moorage_simulator.text import UnreadableInput
from moorage_simulator.workload import Options, Workload, load_workload
from moorage_views import questions
from moorage_views.answers import Answers
from moorage_views.errors import BadQuestion

_NODES = [Nodes(2, {"cpu": 64, "memory": 2**40, "gpu": 8})]
_PROVISIONS = Provisions({}, ["0", "1"], Secrets(None, ()))
_SIMULATED_STEPS = 20


def event(data: bytes) -> None:
    """Each line is a record on the log. Whatever it holds, a step takes it, and no standby or executor fails on it."""
    sequencer, standby, orders = Sequencer(History(), 0), History(), OrderReader("n", None)
    for offset, line in enumerate(data.split(b"\n")):
        topic = (
            Topic.JOBS if b'"job.' in line else Topic.NODES if b'"node' in line or b'"tasks' in line else Topic.QUOTAS
        )
        for stored in sequencer.step([Record(topic, offset, None, line)], 1000 * offset, nodes_caught_up=True):
            assert b"engine_error" not in stored.value or b"engine_error" in data, stored.value
            if stored.topic is Topic.JOURNAL:
                standby.take(stored.value)
                continue
            for order in orders.read(stored.value):
                for task in order.tasks[:2] if isinstance(order, Start | Assignments) else ():
                    _prepare_launch(task)


def _prepare_launch(task: Assignment) -> None:
    """Text that no process can be given would end the keeper, and with it the exit codes of all its tasks."""
    with suppress(CannotRun):
        arguments, workdir, variables = invocation_of(task, _PROVISIONS, Path("log"), Path("size"))
        assert arguments, task
        assert all("\0" not in text for text in (*arguments, workdir or "", *variables, *variables.values())), task
        assert all(name and "=" not in name for name in variables), task


def _value(parse: Callable[[object], int], most: int, data: bytes) -> None:
    """As text, and as the JSON value that it may be. What is accepted is within the limit, and can be written."""
    values: list[object] = [data.decode(errors="surrogateescape")]
    with suppress(ValueError):
        values.append(orjson.loads(data))
    for value in values:
        try:
            thousandths = parse(value)
        except ValueError as error:
            if type(error) is not ValueError or not str(error).isprintable():
                raise
        else:
            assert 0 <= thousandths <= 1000 * most, thousandths
            again: Number = orjson.loads(orjson.dumps(written(thousandths)))
            assert parse(again) == thousandths, again


def journal(data: bytes) -> None:
    """An export. Its hashes are put right first, or no change would get past the chain."""
    with _file("export.jsonl", resealed(data)) as path:
        with suppress(JournalError):
            asyncio.run(_list(FileLog(path)))
        with suppress(JournalError):
            for decision in decisions_in_file(path):
                describe(orjson.loads(decision))
        with suppress(JournalError, LogError):
            checked_head(path)
        with suppress(JournalError):
            verifier = Verifier()
            contents = contents_of_file(path)
            all(verifier.take(each) if isinstance(each, bytes) else verifier.take_snapshot(each) for each in contents)
            orjson.dumps(verifier.verdict())


def snapshot(data: bytes) -> None:
    """Each line is an item of a snapshot, which is packed and sealed as a sound one is."""
    journal(export_with_snapshot(gzip.compress(data, 1)))


def export_with_snapshot(packed: bytes) -> bytes:
    chain = Chain()
    (record,) = chain.write(0, 1, {}, [])
    frame = {"snapshot": 1, "step": 1, "time": 0, "offsets": {}, "head": chain.head, "part": 0, "parts": 1}
    part, _ = sealed(chain.head, orjson.dumps(frame | {"data": b64encode(packed).decode()})[:-1])
    return b"%b\n%b\n" % (record, part)


def resealed(data: bytes) -> bytes:
    lines, head, previous = [], FIRST_HASH, FIRST_HASH
    for line in data.split(b"\n"):
        body, found, _ = line.rpartition(b',"hash":"')
        if found and is_part(line):
            before, names_head, after = body.partition(b'"head":"')
            line, previous = sealed(previous, before + names_head + head.encode() + after[64:] if names_head else body)
        elif found:
            line, head = sealed(head, body)
            previous = head
        lines.append(line)
    return b"\n".join(lines)


async def _list(log: FileLog) -> None:
    try:
        answers = Answers(log)
        for listing in questions.jobs, questions.nodes, questions.queues:
            with suppress(JournalError):
                orjson.dumps(await listing(answers))
        with suppress(JournalError, BadQuestion):
            orjson.dumps(await questions.jobs(answers, at="step:2", all=True))
        async for _ in read_topic(log, Topic.DECISIONS):
            pass
    finally:
        await log.close()


def _trace(file_format: str, data: bytes) -> None:
    with _file("trace", data) as path:
        for options in Options(None, nodes=_NODES), Options(file_format, nodes=_NODES, elastic=file_format != "swf"):
            with suppress(UnreadableInput):
                _simulate(load_workload([str(path)], options))


def scenario(data: bytes) -> None:
    """A file of events in any of its forms, as `publish` reads it and as `simulate` runs it."""
    with _file("events", data) as path, suppress(UnreadableInput):
        with suppress(UnreadableInput):
            list(read_events(str(path)))
        _simulate(load_workload([str(path)]))


def _simulate(workload: Workload) -> None:
    list(islice(Simulation(workload.inputs).run(), _SIMULATED_STEPS))


@contextmanager
def _file(name: str, data: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(data)
        yield path


TARGETS: dict[str, Callable[[bytes], None]] = {
    "event": event,
    "quantity": partial(_value, parse_quantity, limits.QUANTITY),
    "duration": partial(_value, parse_duration, limits.DURATION_SECONDS),
    "time": partial(_value, parse_time, limits.TIME_SECONDS),
    "journal": journal,
    "snapshot": snapshot,
    **{name: partial(_trace, name) for name in ("swf", "sacct", "philly", "openb")},
    "scenario": scenario,
}
