"""Tasks outlive their executor, and the next one takes them over."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from moorage_executor.backend import Launched
from moorage_executor.process.groups import leader_of
from moorage_executor.process.keeper_main import boot_id, uptime
from moorage_executor.process.ledger import Ledger
from moorage_executor.process.sessions import Sessions
from tests.executor.scripted import admit, all_before_is_done, eventually, stop, task
from tests.running import is_alive


def waits(folder, then):
    return f"echo $$; until [ -e {folder}/go ]; do sleep 0.02; done; {then}"


async def abandon(script, *tasks):
    """Their pids, once the executor that launched them has gone."""
    async with script.executor() as executor:
        await script.welcome(*tasks)
        pids = [int(await script.first_line_of(each)) for each in tasks]
        await eventually(lambda: len(script.tasks_in("tasks.started")) == len(tasks), "the reports")
        executor.detach()
        await script.running
    assert all(map(is_alive, pids))
    return pids


@pytest.mark.parametrize("ends", ["meanwhile", "later", "later, polled"])
async def test_the_next_executor_reports_how_each_task_really_ended(script, tmp_path, monkeypatch, ends):
    tasks = [task(id, waits(tmp_path, then)) for id, then in enumerate(["exit 0", "exit 137", "kill -KILL $$"], 1)]
    pids = await abandon(script, *tasks)
    (keeper,) = {psutil.Process(pid).ppid() for pid in pids}
    if ends == "meanwhile":
        (tmp_path / "go").touch()
        await eventually(lambda: not is_alive(keeper), "the keeper to end with its last task")
    if ends == "later, polled":
        monkeypatch.delattr("os.pidfd_open", raising=False)
    async with script.executor():
        await script.welcome(*tasks)
        await all_before_is_done(script)
        assert [is_alive(pid) for pid in pids] == [ends != "meanwhile"] * 3
        (tmp_path / "go").touch()
        assert await script.ending_of(1) == {"outcome": "succeeded", "exit_code": 0}
        assert await script.ending_of(2) == {"outcome": "failed", "exit_code": 137}
        assert await script.ending_of(3) == {"outcome": "failed", "exit_code": 137, "message": "ended by SIGKILL"}
        assert [script.output_of(each) for each in tasks] == [f"{pid}\n" for pid in pids]
        assert list(script.folder.records("n1").iterdir()) == []
    await eventually(lambda: not is_alive(keeper), "the keeper's end")


async def test_an_adopted_task_can_be_stopped(script):
    await abandon(script, sleeper := task(1, "echo $$; exec sleep 600"))
    async with script.executor():
        await script.welcome(sleeper)
        await script.decide(stop(1))
        assert await script.ending_of(1) == {"outcome": "stopped", "exit_code": 143}


async def test_a_task_that_ended_by_itself_before_it_could_be_stopped_keeps_its_outcome(script, tmp_path):
    (pid,) = await abandon(script, task(1, waits(tmp_path, "exit 0")))
    (tmp_path / "go").touch()
    await eventually(lambda: not psutil.pid_exists(pid), "the task's end")
    async with script.executor():
        await script.welcome(stopping=[1])
        assert await script.ending_of(1) == {"outcome": "succeeded", "exit_code": 0}


async def test_a_stop_goes_on_under_the_next_executor_with_no_second_signal_and_is_no_success(script, tmp_path):
    saving = task(1, "trap 'echo told' TERM; " + waits(tmp_path, "exit 0"), grace=600)
    async with script.executor() as executor:
        await script.welcome(saving)
        await script.first_line_of(saving)
        await script.decide(stop(1, grace=600))
        await eventually(lambda: "told" in script.output_of(saving), "the signal")
        executor.detach()
        await script.running
    async with script.executor():
        await script.welcome(stopping=[1])
        await all_before_is_done(script)
        (tmp_path / "go").touch()
        assert await script.ending_of(1) == {"outcome": "stopped", "exit_code": 0}
        assert script.output_of(saving).count("told") == 1


async def test_a_grace_does_not_begin_anew_with_the_next_executor(script):
    await abandon(script, stubborn := task(1, "trap '' TERM; echo $$; exec sleep 600", grace=600))
    ledger = Ledger(script.folder.ledger("n1"), script.folder.lock("n1"))
    ledger.record_stop(1, time.time() - 1)
    ledger.close()
    async with script.executor():
        await script.welcome(stubborn)
        assert (await script.ending_of(1)).items() >= {"outcome": "stopped", "exit_code": 137}.items()


async def test_what_a_task_left_behind_meanwhile_is_gone_before_its_end_is_reported(script, tmp_path):
    careless = task(1, "env -i sleep 600 & sleep 0.05; echo $!; " + waits(tmp_path, "exit 4"))
    (child,) = await abandon(script, careless)
    keeper = psutil.Process(child).parent().ppid()
    (tmp_path / "go").touch()
    await eventually(lambda: not is_alive(keeper), "the task's end")
    async with script.executor():
        await script.welcome(careless)
        assert await script.ending_of(1) == {"outcome": "failed", "exit_code": 4}
        assert not is_alive(child)


@pytest.mark.parametrize(("boot", "outcome"), [(boot_id(), "succeeded"), ("an earlier boot", "stopped")])
async def test_a_task_with_no_record_is_launched_unless_a_reboot_may_have_lost_the_record(script, boot, outcome):
    script.folder.create()
    ledger = Ledger(script.folder.ledger("n1"), script.folder.lock("n1"))
    await ledger.record_launches([Launched(1, "job-1", 1, 30)], boot)
    ledger.close()
    async with script.executor():
        await script.welcome(once := task(1, "echo ran"))
        assert (await script.ending_of(1))["outcome"] == outcome
        assert script.output_of(once) == ("ran\n" if outcome == "succeeded" else "")


async def test_tasks_outlive_their_keeper_and_later_ones_get_a_new_one(joined, tmp_path):
    await joined.decide(admit(orphan := task(1, waits(tmp_path, "exit 0"))))
    pid = int(await joined.first_line_of(orphan))
    keeper = psutil.Process(pid).ppid()
    os.kill(keeper, signal.SIGTERM)
    await all_before_is_done(joined, 998)
    assert is_alive(keeper)
    os.kill(keeper, signal.SIGKILL)
    await eventually(lambda: not psutil.pid_exists(keeper), "the executor to notice")
    await joined.decide(admit(task(2, "exit 6")))
    assert await joined.ending_of(2) == {"outcome": "failed", "exit_code": 6}
    assert is_alive(pid)
    (tmp_path / "go").touch()
    ending = await joined.ending_of(1)
    assert (ending["outcome"], ending.get("exit_code")) == ("stopped", None)


def test_a_strangers_session_with_a_tasks_old_id_is_not_the_tasks_even_without_its_leader(tmp_path):
    ended_at = uptime() - 60
    program = "import os, time\nif pid := os.fork(): print(pid)\nelse: os.close(1); time.sleep(600)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, start_new_session=True) as first:
        namesake = leader_of(first.pid)._replace(born=f"{boot_id()}+1")
        daemon = int(first.stdout.read())
    try:
        assert os.getsid(daemon) == first.pid
        sessions = Sessions(namesake, tmp_path / "1.log")
        sessions.were_held(ended_at)
        assert sessions.ids() == set()
    finally:
        os.kill(daemon, signal.SIGKILL)
