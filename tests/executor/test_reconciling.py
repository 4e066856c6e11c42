"""How the executor joins, follows the decisions, and leaves."""

import asyncio
import subprocess

import pytest

from moorage_executor.backend import Ending, Launched
from moorage_executor.errors import ExecutorError
from moorage_executor.process.groups import leader_of
from moorage_executor.process.ledger import Ledger, read_ledger
from moorage_log.address import open_log
from moorage_log.interface import Unreachable
from tests.executor.scripted import absent, admit, all_before_is_done, assignments, eventually, stop, task
from tests.running import is_alive

SLEEPS = "echo $$; exec sleep 600"


async def leave_behind(script, id, leader=None, ending=None):
    """What an executor that was killed leaves on the disk."""
    script.folder.create()
    ledger = Ledger(script.folder.ledger("n1"), script.folder.lock("n1"))
    await ledger.record_launches([Launched(id, f"job-{id}", id, 30)])
    if leader:
        ledger.record_leader(id, leader)
    if ending:
        ledger.record_end(id, ending)
    ledger.close()


@pytest.fixture
def sleeper():
    started = []

    def start(**options):
        started.append(subprocess.Popen(["/bin/sleep", "600"], start_new_session=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


async def test_the_node_is_announced_with_what_was_found_and_what_was_declared(script):
    options = {"resources": {"cpu": 64, "gpu": 0, "fpga": 2}, "labels": {"rack": "7"}, "taints": ["spot"]}
    async with script.executor(**options, lease=0.3):
        node = await script.next_node_set()
        await eventually(lambda: len(script.sent("node.heartbeat")) >= 2, "heartbeats")
    assert node["resources"].pop("memory") > 0
    assert node["resources"] == {"cpu": 64, "fpga": 2}
    assert node.items() >= {"labels": {"rack": "7"}, "taints": ["spot"], "address": "127.0.0.1", "lease": 0.3}.items()


async def test_a_rejected_node_ends_the_executor_with_the_cause(script):
    async def be_rejected():
        async with script.executor():
            id = (await script.next_node_set())["id"]
            await script.decide(absent("too_large") | {"id": id, "message": "too many nodes"})
            await asyncio.wait([script.running])

    with pytest.raises(ExecutorError, match="rejected the node n1: too many nodes"):
        await be_rejected()


async def test_answers_to_an_earlier_executor_are_not_obeyed(script):
    async with script.executor():
        id = (await script.next_node_set())["id"]
        await script.decide(assignments([task(1, ["true"])]), absent("unknown_node"), admit(task(2, ["true"])))
        await script.decide({"type": "accept", "id": id}, assignments())
        await all_before_is_done(script)
        assert script.tasks_in("tasks.started") == [999]


async def test_assignments_in_parts_count_as_one_list(joined):
    first, second = task(1, SLEEPS), task(2, SLEEPS)
    await joined.decide(admit(second))
    await joined.first_line_of(second)
    await joined.decide(assignments([first], more=True))
    await joined.decide(assignments([second]))
    await all_before_is_done(joined)
    assert joined.tasks_in("tasks.started") == [2, 1, 999]
    assert joined.tasks_in("tasks.ended") == [999]


async def test_a_repeated_start_runs_nothing_twice(joined):
    quick = task(1, ["true"])
    await joined.decide(admit(quick), admit(quick))
    await joined.ending_of(1)
    await joined.decide(admit(quick), assignments([quick]))
    await all_before_is_done(joined)
    assert joined.tasks_in("tasks.started") == [1, 999]


async def test_a_task_is_on_the_disk_before_it_runs(joined):
    await joined.decide(admit(nosy := task(1, ["cat", str(joined.folder.ledger("n1"))])))
    await joined.ending_of(1)
    assert '{"launch":1,' in joined.output_of(nosy)


async def test_a_task_that_is_stopped_before_its_launch_never_runs(joined):
    await joined.decide(admit(task(1, ["true"])), stop(1))
    assert (await joined.ending_of(1))["outcome"] == "stopped"
    assert joined.tasks_in("tasks.started") == []


async def test_stopping_tasks_that_the_executor_does_not_have_are_reported_stopped(script):
    async with script.executor():
        await script.welcome(stopping=[4, 5])
        assert (await script.ending_of(4))["outcome"] == (await script.ending_of(5))["outcome"] == "stopped"


async def test_an_unlisted_task_is_gone_before_a_listed_one_takes_its_room(joined):
    await joined.decide(admit(stray := task(1, "trap '' TERM; echo $$; exec sleep 600", grace=0.5)))
    pid = await joined.first_line_of(stray)
    await joined.decide(assignments([task(2, f"! kill -0 {pid}")]))
    assert (await joined.ending_of(1))["outcome"] == "stopped"
    assert (await joined.ending_of(2))["outcome"] == "succeeded"


async def test_ended_tasks_are_forgotten_once_the_scheduler_no_longer_lists_them(joined, monkeypatch):
    monkeypatch.setattr("moorage_executor.service._SYNC_AFTER_TASKS", 2)
    await joined.decide(admit(task(1, ["true"])), admit(task(2, ["true"])))
    await eventually(lambda: len(joined.sent("node.sync_requested")) == 2, "a new request for assignments")
    await joined.decide(assignments([task(2, ["true"])]))
    await all_before_is_done(joined)
    assert list(read_ledger(joined.folder.ledger("n1"))) == [2, 999]


async def test_a_task_of_a_release_without_a_keeper_runs_on_and_is_not_run_again(script, sleeper):
    survivor = sleeper()
    await leave_behind(script, 1, leader_of(survivor.pid))
    async with script.executor():
        await script.welcome(old := task(1, "echo again"))
        await all_before_is_done(script)
        assert is_alive(survivor.pid)
        survivor.kill()
        assert (await script.ending_of(1))["outcome"] == "stopped"
        assert script.output_of(old) == ""


async def test_an_earlier_executors_size_files_go_but_not_before_their_tasks(script, sleeper):
    await leave_behind(script, 1, leader_of(sleeper().pid))
    script.folder.sizes("n1").mkdir()
    in_use, stale = script.folder.size("n1", "job-1", 1), script.folder.size("n1", "job-2", 2)
    for path in in_use, stale:
        path.write_text("1\n")
    async with script.executor():
        await eventually(lambda: not stale.exists(), "the stale file to go")
        assert in_use.exists()
        await script.welcome(stopping=[1])
        await script.ending_of(1)
        assert not in_use.exists()


async def test_a_stranger_that_has_a_tasks_old_pid_is_left_alone(script, sleeper):
    stranger = sleeper()
    await leave_behind(script, 1, leader_of(stranger.pid)._replace(born="long ago"))
    async with script.executor():
        await script.welcome(task(1, ["true"]))
        assert (await script.ending_of(1))["outcome"] == "stopped"
    assert is_alive(stranger.pid)


async def test_a_task_whose_pid_never_reached_the_disk_is_found_by_its_environment(script, sleeper):
    survivor = sleeper(env={"MOORAGE_TASK_LOG": str(script.folder.log(1, "job-1", 1).resolve())})
    other = sleeper(env={"MOORAGE_TASK_LOG": str(script.folder.log(2, "job-2", 2).resolve())})
    await leave_behind(script, 1)
    async with script.executor():
        await script.welcome(task(1, ["true"]))
        await script.ending_of(1)
    assert (is_alive(survivor.pid), is_alive(other.pid)) == (False, True)


async def test_a_report_that_an_earlier_executor_could_not_store_is_repeated(script):
    await leave_behind(script, 1, ending=Ending("failed", 9))
    async with script.executor():
        await script.welcome(task(1, ["true"]))
        assert await script.ending_of(1) == {"outcome": "failed", "exit_code": 9}
        assert script.tasks_in("tasks.started") == []


async def test_an_id_that_a_restored_log_gives_to_another_job_is_run(script, sleeper):
    old = sleeper()
    await leave_behind(script, 1, leader_of(old.pid))
    async with script.executor():
        await script.welcome(task(1, "exit 5", job="another"))
        assert await script.ending_of(1) == {"outcome": "failed", "exit_code": 5}
        assert not is_alive(old.pid)


async def test_reports_outlast_an_outage_of_the_log_in_order_and_in_batches(script):
    log = open_log(script.address, "test")
    append, refused = log.append, []

    async def refuse(records):
        refused.append(records)
        raise Unreachable("the log is away")

    async with script.executor(log):
        await script.welcome()
        await all_before_is_done(script)
        log.append = refuse
        await script.decide(admit(*(task(id, ["true"], counts={"main": 50}, rank=id - 1) for id in range(1, 51))))
        ledger = script.folder.ledger("n1")
        await eventually(lambda: refused and ledger.read_text().count('"end"') == 51, "the end of all tasks")
        log.append = append
        await eventually(lambda: len(script.tasks_in("tasks.ended")) == 51, "all reports")
    assert len(script.sent("tasks.ended")) <= 3
    started = set()
    for event in script.events:
        started |= set(event["tasks"]) if event["type"] == "tasks.started" else set()
        assert started >= set(event.get("tasks", ()))


async def test_after_a_lapsed_lease_the_old_tasks_are_gone_before_the_node_joins_again(joined):
    await joined.decide(admit(old := task(1, "trap '' TERM; echo $$; exec sleep 600", grace=0.5)))
    pid = int(await joined.first_line_of(old))
    await joined.decide(absent("lease_expired"), absent("lease_expired"))
    await joined.welcome()
    assert not is_alive(pid)
    await all_before_is_done(joined)
    assert len(joined.sent("node.set")) == 2


async def test_after_word_of_a_rival_nothing_is_obeyed_until_the_node_proves_to_be_still_its_own(joined):
    await joined.decide(admit(lasting := task(1, SLEEPS)))
    pid = int(await joined.first_line_of(lasting))
    await joined.decide({"type": "accept", "id": "join/n1/another/1"}, admit(task(2, ["true"])))
    await joined.welcome(lasting)
    await all_before_is_done(joined)
    assert joined.tasks_in("tasks.started") == [1, 999]
    assert is_alive(pid)


async def test_a_removed_node_stops_its_tasks_and_stays_away(script):
    async with script.executor():
        await script.welcome(old := task(1, SLEEPS))
        pid = int(await script.first_line_of(old))
        await script.decide(absent("unknown_node"), absent("lease_expired"), admit(task(2, ["true"])))
        await eventually(lambda: not is_alive(pid), "the task's end")
    async with script.executor():
        await script.next_node_set()
        types = [event["type"] for event in script.events]
    assert types == ["node.set", "node.sync_requested", "tasks.started", "node.set", "node.sync_requested"]


async def test_on_leaving_the_lease_is_kept_through_the_grace_and_then_released_without_reports(script):
    async with script.executor(lease=0.3):
        await script.welcome(stubborn := task(1, "trap '' TERM; echo $$; exec sleep 600", grace=600))
        pid = int(await script.first_line_of(stubborn))
        script.stop.set()
        beats = len(script.sent("node.heartbeat"))
        await eventually(lambda: len(script.sent("node.heartbeat")) > beats + 3, "more heartbeats")
        assert is_alive(pid)
        assert not script.sent("node.removed")
    assert not is_alive(pid)
    await eventually(lambda: script.sent("node.removed"), "the removal")
    assert script.events[-1].items() >= {"type": "node.removed", "reason": "lease_released"}.items()
    assert not script.sent("tasks.ended")
