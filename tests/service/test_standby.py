"""What a standby knows when its turn comes."""

import asyncio

import pytest

from moorage_engine.index.whole import Index
from moorage_journal.history import History
from moorage_log.address import open_log
from moorage_log.interface import Record
from moorage_replay.verify import Verifier
from moorage_scheduler import standby
from moorage_scheduler.service import run_scheduler
from moorage_scheduler.standby import Standby
from moorage_schemas.topics import Topic
from tests.engine.histories import history
from tests.service.leading import leading
from tests.service.talking import answered, assert_whole, decisions_until, job, node, of_type, send, until
from tests.simulating import simulate


def following(journal):
    follower = Standby(History())
    for offset, record in enumerate(journal):
        follower.take(Record(Topic.JOURNAL, offset, None, record))
    return follower


@pytest.mark.parametrize("first", [0, 16])
def test_indexes_kept_by_following_decide_as_the_leaders_did(first):
    for seed in range(first, first + 16):
        journal = simulate(history(seed)).journal
        for turn in range(3 + seed % 5, len(journal), 11):
            follower, reader, verifier = following(journal[:turn]), History(), Verifier()
            verifier._engine = follower.engine
            steps = [reader.read(record) for record in journal[: turn + 10]]
            for step in steps[turn:]:
                verifier._decide_again(step)  # raises at a difference
            assert follower.engine.state.step == steps[-1].number, seed


def test_a_standbys_indexes_do_not_keep_what_is_long_gone(monkeypatch):
    monkeypatch.setattr(standby, "_REBUILD_BYTES", 2000)
    lives = [
        (node(f"n{n}", time=2 * n), {"type": "node.removed", "node": f"n{n}", "time": 2 * n + 1}) for n in range(99)
    ]
    assert len(following(simulate([event for life in lives for event in life]).journal).engine.index.gains) < 10


async def test_taking_over_reads_no_step_again_and_builds_no_index(log, said, monkeypatch):
    calls = []
    for owner, name in ((Standby, "take"), (History, "take"), (Index, "__init__")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, o=owner, real=real: calls.append(o) or real(*given))
    other, stop = open_log(log.address, log.cluster), asyncio.Event()
    try:
        async with leading(log):
            second = asyncio.create_task(run_scheduler(other, stop))
            await until(lambda: said[-1]["event"] == "standing by", "the standby")
            await send(log, node("n", resources={"cpu": 1}), job("a"), job("b"))
            last_step = (await answered(log, "set n", "a", "b"))[-1]["step"]
            await until(lambda: calls.count(Standby) == last_step, "the standby to follow")
            calls.clear()
        await send(log, {"type": "tasks.ended", "tasks": [1], "outcome": "succeeded"})
        decisions = await decisions_until(log, lambda seen: "b" in of_type(seen, "admit", "job"))
    finally:
        stop.set()
        await second
        await other.close()
    assert_whole(decisions)
    assert calls == []
