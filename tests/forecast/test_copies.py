import asyncio
import os
import signal
import time

import psutil
import pytest

from moorage_log.address import open_log
from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.copies import and_undo, on_a_copy
from moorage_views.errors import Unavailable
from tests.running import is_alive
from tests.waiting import wait_until


@pytest.fixture
async def answers(tmp_path):
    log = open_log(str(tmp_path / "log.sqlite"), "moorage")
    yield Answers(log)
    await log.close()


async def test_the_work_changes_only_its_copy_and_may_give_more_than_a_record_holds(answers):
    def work(view):
        view.state.seq = 7
        inner = and_undo(lambda: setattr(view.state, "seq", 8) or view.state.seq)
        return [inner, view.state.seq, "é\n" * limits.RECORD_BYTES]

    assert await on_a_copy(answers, None, work) == [8, 7, "é\n" * limits.RECORD_BYTES]
    assert (await answers.view()).state.seq == 0


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda view: 1 / 0, "ZeroDivisionError"),
        (lambda view: and_undo(lambda: 1 / 0), "ZeroDivisionError"),
        (lambda view: and_undo(lambda: os.kill(os.getpid(), signal.SIGKILL)), "killed"),
    ],
)
async def test_work_that_fails_is_an_error_with_the_cause(answers, work, cause):
    with pytest.raises(Unavailable, match=cause):
        await on_a_copy(answers, None, work)


async def test_work_that_takes_too_long_is_ended_with_its_own_copies(answers, monkeypatch, tmp_path):
    def endless():
        (tmp_path / "pid.new").write_text(str(os.getpid()))
        (tmp_path / "pid.new").rename(tmp_path / "pid")
        time.sleep(600)

    asking = asyncio.create_task(on_a_copy(answers, None, lambda view: and_undo(endless)))
    await asyncio.to_thread(wait_until, (tmp_path / "pid").exists, "the work to begin")
    inner = psutil.Process(int((tmp_path / "pid").read_text()))
    pids = inner.pid, inner.ppid()
    asking.cancel()
    await asyncio.wait([asking])
    wait_until(lambda: not any(map(is_alive, pids)), "both forks to end")

    monkeypatch.setattr(limits, "FORECAST_SECONDS", 0.01)
    with pytest.raises(Unavailable, match="within"):
        await on_a_copy(answers, None, lambda view: time.sleep(600))
