import asyncio
import io
import json
import os
import threading

import pytest

from moorage_engine.snapshot.capture import capture
from moorage_engine.snapshot.items import Ids
from moorage_journal.chain import JournalError
from moorage_journal.codec import encode_item
from moorage_journal.file_log import FileLog
from moorage_journal.history import History
from moorage_journal.moments import BadMoment, Moment, parse_moment
from moorage_journal.ranges import read_topic
from moorage_journal.snapshots import is_part
from moorage_journal.timeline import Timeline
from moorage_log.interface import LogError, Outgoing
from moorage_schemas.topics import Topic
from moorage_simulator.recording import Recorder
from moorage_simulator.simulation import Simulation
from moorage_views.answers import Answers
from moorage_views.questions import QUESTIONS
from tests.journal.storing import journal_of, store
from tests.simulating import event, inputs_of, job, node, simulate

# "cron" is uid 1 from 10 to 15, uid 3 from 30 to 55 with an eviction at 40, and uid 5 from 60 on.
EVENTS = [
    node("n", 5, cpu=1),
    job("cron", 10, cpu=1, duration=5, id="first"),
    job("other", 20, cpu=1, duration=1, labels={"job": "cron"}),
    job("cron", 30, cpu=1, duration=13),
    job("urgent", 40, cpu=1, priority=1, duration=2),
    job("cron", 60, cpu=1),
]


def exported(events, snapshot_bytes=2000):
    file, simulation = io.BytesIO(), Simulation(inputs_of(events))
    recorder = Recorder(None, file, snapshot_bytes=snapshot_bytes)
    for step in simulation.run():
        recorder.see(step, simulation.decider.state)
    return file.getvalue().splitlines()


@pytest.fixture(params=["one record a step", "one fact a record"])
def lines(request, monkeypatch):
    monkeypatch.setattr("moorage_simulator.recording._THRIFT", 0)
    with monkeypatch.context() as patch:
        if request.param == "one fact a record":
            # Only the journal's writer is to see it: the intake would refuse every job.
            patch.setattr("moorage_journal.chain.limits", type("Limits", (), {"DECISION_BYTES": 1}))
        return exported(EVENTS)


@pytest.fixture
def records(lines):
    return [line for line in lines if not is_part(line)]


@pytest.fixture(params=["file", "file as Windows saves it", "sqlite"])
async def timeline(request, lines, records, tmp_path, sqlite_log, monkeypatch):
    # Small batches and windows, so that steps straddle them.
    monkeypatch.setattr("moorage_journal.file_log._BLOCK", 64)
    monkeypatch.setattr("moorage_log.sqlite.log.READ_RECORDS", 3)
    monkeypatch.setattr("moorage_journal.lives._FIRST_WINDOW", 2)
    if request.param == "sqlite":
        await store(sqlite_log, records, snapshots_at=(4, 12))
        yield Timeline(sqlite_log)
        return
    path = tmp_path / "journal"
    path.write_bytes(
        b"\n".join(lines) if request.param == "file" else b"\xef\xbb\xbf" + b"\r\n\r\n".join([*lines, b""])
    )
    log = FileLog(path)
    yield Timeline(log)
    await log.close()


def items_of(history):
    return [encode_item(item) for item in capture(history.state) if not isinstance(item, Ids)]


async def test_the_state_at_each_step_equals_that_from_the_whole_journal(timeline, records):
    whole = History()
    assert items_of(await timeline.history_at(0)) == items_of(whole)
    for record in records:
        if step := whole.read(record):
            whole.fold(step)
            history = await timeline.history_at(step.number)
            assert (history.head, items_of(history)) == (whole.head, items_of(whole))
    assert history.chain.size < whole.chain.size / 2  # It began at a snapshot.


async def test_a_time_leads_to_the_last_step_at_or_before_it(timeline, records):
    times = {data["step"]: data["time"] for data in map(json.loads, records)}
    assert await timeline.span() == (5000, 60_000, len(times))
    for seconds in (0, 4.999, 5, 10, 14.999, 15, 40, 41, 59, 60):
        last = max((step for step, time in times.items() if time <= seconds), default=0)
        assert await timeline.locate(parse_moment(str(seconds))) == (last, round(seconds * 1000))
    assert await timeline.locate(parse_moment("step:2")) == (2, 10_000)
    assert [step.number async for step in timeline.steps(3, 6)] == [3, 4, 5, 6]
    with pytest.raises(BadMoment, match=f"no step 99; its last is step {len(times)}"):
        await timeline.locate(parse_moment("step:99"))


async def test_each_use_of_a_name_has_a_life_of_its_own(timeline):
    async def life(name, at, uid=None):
        found = await timeline.life_of(name, (await timeline.locate(parse_moment(at))).step, uid)
        return found and (found.uid, sorted({step.time // 1000 for step in found.steps}))

    assert await life("cron", "9") is None
    assert await life("cron", "12") == (1, [10])
    assert await life("cron", "29") == (1, [10, 15])
    assert await life("cron", "59") == (3, [30, 40, 42, 55])
    assert await life("cron", "now") == (5, [60])
    assert await life("cron", "now", uid=1) == (1, [10, 15])
    assert await life("cron", "now", uid=2) is None
    assert await life("cro", "now") is None
    assert await life("\udcff", "now") is None
    urgent = await timeline.life_of("urgent", 99)
    assert [fact["job"] for fact in urgent.steps[0].facts if fact.get("for") == "urgent"] == ["cron"]


async def test_a_log_of_either_kind_shows_the_past_and_follows_the_present(log):
    async def names(at):
        return [row["job"] for row in await QUESTIONS["jobs"](answers, at=at)]

    journal = journal_of(8)
    await store(log, journal[:6], snapshots_at=(3,))
    answers = Answers(log)
    following = asyncio.create_task(answers.follow())
    for step in (5, 2, 4, 4, 6, 0, 3):
        assert await names(f"step:{step}") == [f"j{number}" for number in range(2, step + 1)]
    assert (await answers.timeline.life_of("j4", 6)).uid == 3
    writer = await log.writer()
    await writer.commit([Outgoing(Topic.JOURNAL, None, record) for record in journal[6:]])
    await writer.close()
    async with asyncio.timeout(60):
        while answers.present is None or answers.present.step < 8:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert await names(None) == await names("-1h") == [f"j{number}" for number in range(2, 9)]
    following.cancel()
    await asyncio.wait([following])


async def test_a_back_off_ends_with_time_alone(tmp_path):
    failing = job("failed", cpu=1, retries=1, run={"duration": 1, "outcome": "failed"})
    events = [node("n", cpu=1), failing, job("long", 2, cpu=1), event("policy.set", 100, reserve_after=1000)]
    (tmp_path / "journal").write_bytes(b"\n".join(simulate(events, until=100).journal))
    answers = Answers(FileLog(tmp_path / "journal"))
    reasons = [(await QUESTIONS["jobs"](answers, at=at))[0]["reason"] for at in ("10.999", "11", "5", "-1m")]
    await answers.log.close()
    assert reasons == ["backing_off", "no_room", "backing_off", "no_room"]


async def test_a_file_has_the_decisions_of_its_journal_from_any_offset(tmp_path, lines):
    (tmp_path / "journal").write_bytes(b"\n".join(lines))
    log = FileLog(tmp_path / "journal")
    found = [record async for record in read_topic(log, Topic.DECISIONS)]
    assert [json.loads(record.value) for record in found] == simulate(EVENTS).decisions
    for number, record in enumerate(found, 1):
        assert [each async for each in read_topic(log, Topic.DECISIONS, record.offset + 1)] == found[number:]
    with pytest.raises(LogError, match="can only be read"):
        await log.append([])
    await log.close()


async def test_a_changed_step_is_noticed_by_whoever_reads_it(tmp_path):
    (tmp_path / "journal").write_bytes(b"\n".join(journal_of(6)).replace(b'"priority":0', b'"priority":1', 1))
    timeline = Timeline(FileLog(tmp_path / "journal"))
    assert (await timeline.history_at(1)).step == 1
    for reading in (timeline.history_at(2), timeline.life_of("j2", 6)):
        with pytest.raises(JournalError, match=r"step 2 .* changed or damaged"):
            await reading
    await timeline.log.close()


async def test_a_pipe_can_be_the_journal(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"\n".join(journal_of(4))]).start()
    log = FileLog(pipe)
    assert [row["job"] for row in await QUESTIONS["jobs"](Answers(log), at="step:3")] == ["j2", "j3"]
    await log.close()


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("-2h", Moment("ago", 7_200_000)),
        (" -1h30m ", Moment("ago", 5_400_000)),
        ("Step: 12", Moment("step", 12)),
        ("90.5", Moment("time", 90_500)),
        ("1970-01-01 02:00:01+02:00", Moment("time", 1000)),
    ],
)
def test_a_moment_is_read(text, moment):
    assert parse_moment(text) == moment


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2h", "write -2h"), ("2030-01-31T12:00", "has no zone"), ("step:-1", "not a moment"), ("", "not a moment")],
)
def test_what_is_no_moment_is_refused_with_the_way_out(text, cause):
    with pytest.raises(BadMoment, match=cause):
        parse_moment(text)


def test_listings_show_the_past(embedded):
    (embedded.folder / "journal").write_bytes(b"\n".join(exported(EVENTS)))

    def listed(command, at, *keys, flags=()):
        rows = embedded.json(command, "--journal", "journal", "--at", at, "--json", *flags)
        return [tuple(row[key] for key in keys) for row in rows]

    assert listed("jobs", "41", "job", "state") == [("cron", "waiting"), ("urgent", "running")]
    assert listed("jobs", "-35s", "job", "outcome", flags=["--all"]) == [("cron", "succeeded"), ("other", "succeeded")]
    assert listed("nodes", "step:1", "node", "tasks") == [("n", 0)]
    assert listed("queues", "1970-01-01T00:00:41Z", "waiting", "running") == [(1, 1)]
    assert "has no step 99" in embedded.run("jobs", "--journal", "journal", "--at", "step:99", status=2).stderr
    assert "--at" in embedded.run("nodes", "--at", "yesterday", status=2).stderr
