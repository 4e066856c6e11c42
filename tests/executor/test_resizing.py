"""Resizes, the size file, and reservations."""

import shutil
import sys
from pathlib import Path

from structlog.testing import capture_logs

from tests.executor.scripted import admit, all_before_is_done, assignments, eventually, resize, stop, task
from tests.running import is_alive

STAYS = 'echo $$ "$MOORAGE_SIZE_FILE"; exec sleep 600'
TELLS = 'echo $MOORAGE_COUNT $RANK $WORLD_SIZE $MASTER_ADDR $MASTER_PORT; cat "$MOORAGE_SIZE_FILE"'


def member(id, command, counts, **fields):
    """A task of the one elastic job."""
    return task(id, command, **{"job": "elastic", "uid": 1, "counts": counts, "rank": id - 1} | fields)


async def pid_and_file(script, task):
    pid, _, path = (await script.first_line_of(task)).partition(" ")
    return int(pid), Path(path)


async def test_growth_starts_tasks_with_the_new_size_and_tells_the_old_ones_without_a_restart(joined):
    await joined.decide(admit(first := member(1, STAYS, {"main": 1})))
    pid, file = await pid_and_file(joined, first)
    assert file.read_text() == "1\n"
    grown = member(3, TELLS, {"main": 3}, leader="10.0.0.9", port=20007)
    await joined.decide(resize(first, {"main": 3}, start=[grown, grown | {"id": 2, "rank": 1, "node": "n2"}]))
    await joined.ending_of(3)
    assert joined.output_of(grown) == "3 2 3 10.0.0.9 20007\n3\n"
    assert (file.read_text(), is_alive(pid)) == ("3\n", True)
    assert joined.tasks_in("tasks.started") == [1, 3]


async def test_a_resize_on_other_nodes_reaches_the_file_and_that_of_another_job_does_not(joined):
    await joined.decide(admit(here := member(1, STAYS, {"main": 1})))
    _, file = await pid_and_file(joined, here)
    away = member(2, STAYS, {"main": 2}, node="n2")
    await joined.decide(resize(here, {"main": 2}, start=[away]), resize(task(7, STAYS), {"main": 9}))
    await all_before_is_done(joined)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_text() == "2\n"
    await joined.decide(resize(here, {"main": 1}, stop=[away]))
    await eventually(lambda: file.read_text() == "1\n", "the smaller size")


async def test_a_shrink_stops_only_its_tasks_which_find_the_new_size_when_signalled(joined):
    saves = "trap 'cat \"$MOORAGE_SIZE_FILE\"; exit' TERM; echo ready; while :; do sleep 0.05; done"
    kept, taken = member(1, saves, {"main": 2}), member(2, saves, {"main": 2})
    await joined.decide(admit(kept, taken))
    await joined.first_line_of(taken)
    await joined.decide(resize(kept, {"main": 1}, stop=[taken]))
    assert (await joined.ending_of(2))["outcome"] == "stopped"
    assert joined.output_of(taken).endswith("\n1\n")
    await all_before_is_done(joined)
    assert joined.tasks_in("tasks.ended") == [2, 999]


async def test_with_several_groups_the_file_has_the_total_and_then_each_group(joined):
    await joined.decide(admit(head := member(1, STAYS, {"head": 1, "worker": 2}, group="head")))
    _, file = await pid_and_file(joined, head)
    assert file.read_text() == "3\nhead 1\nworker 2\n"
    grown = member(4, TELLS, {"head": 1, "worker": 3}, group="worker", rank=2)
    await joined.decide(resize(head, grown["counts"], start=[grown]))
    await joined.ending_of(4)
    assert joined.output_of(grown) == "3 3 4 127.0.0.1 29500\n4\nhead 1\nworker 3\n"


async def test_a_task_that_is_resized_before_its_launch_finds_the_present_size(joined):
    here, away = member(1, TELLS, {"main": 2}), member(2, TELLS, {"main": 2}, node="n2")
    await joined.decide(admit(here, away), resize(here, {"main": 1}, stop=[away]))
    await joined.ending_of(1)
    assert joined.output_of(here) == "2 0 2 127.0.0.1 29500\n1\n"


async def test_assignments_bring_the_file_up_to_date(script):
    async with script.executor():
        await script.welcome(here := member(1, STAYS, {"main": 2}))
        pid, file = await pid_and_file(script, here)
        assert file.read_text() == "2\n"
        await script.decide(assignments([here | {"counts": {"main": 5}}]))
        await eventually(lambda: file.read_text() == "5\n", "the size of the assignments")
        assert is_alive(pid)


async def test_a_reader_never_sees_a_part_of_the_file(joined):
    program = (
        "import os, pathlib; file, seen = pathlib.Path(os.environ['MOORAGE_SIZE_FILE']), set(); print(flush=True)\n"
        "while '999\\n' not in seen: seen.add(file.read_text())\n"
        "assert seen <= {f'{size}\\n' for size in range(1, 1000)}, seen"
    )
    await joined.decide(admit(reader := member(1, [sys.executable, "-c", program], {"main": 1})))
    await joined.first_line_of(reader)
    await joined.decide(*(resize(reader, {"main": size}) for size in range(2, 1000)))
    assert (await joined.ending_of(1))["outcome"] == "succeeded", joined.output_of(reader)


async def test_the_file_goes_with_the_jobs_last_task_on_the_node(joined):
    first, second = member(1, STAYS, {"main": 2}), member(2, STAYS, {"main": 2})
    await joined.decide(admit(first, second), admit(task(3, ["no-such-program"])))
    _, file = await pid_and_file(joined, first)
    await joined.decide(stop(1))
    await joined.ending_of(1)
    assert list(file.parent.iterdir()) == [file]
    await joined.decide(stop(2), resize(first, {"main": 1}))
    await joined.ending_of(2)
    await joined.decide(resize(first, {"main": 3}))
    await all_before_is_done(joined)
    assert list(file.parent.iterdir()) == []


async def test_a_size_that_cannot_be_written_is_written_once_it_can(joined, monkeypatch):
    monkeypatch.setattr("moorage_executor.process.size_files._RETRY_SECONDS", 0.02)
    await joined.decide(admit(here := member(1, STAYS, {"main": 1})))
    pid, file = await pid_and_file(joined, here)
    shutil.rmtree(file.parent)
    file.parent.touch()
    await joined.decide(resize(here, {"main": 2}), resize(here, {"main": 3}), admit(task(5, ["true"])))
    assert "cannot write its state" in (await joined.ending_of(5))["message"]
    file.parent.unlink()
    await eventually(file.exists, "the file")
    assert (file.read_text(), is_alive(pid)) == ("3\n", True)


async def test_a_shrunk_task_is_killed_after_its_grace_though_the_eviction_that_follows_does_not_list_it(joined):
    stubborn = f"trap '' TERM; {STAYS}"
    kept, taken = member(1, stubborn, {"main": 2}), member(2, stubborn, {"main": 2})
    await joined.decide(admit(kept, taken))
    pids = [(await pid_and_file(joined, each))[0] for each in (kept, taken)]
    await joined.decide(resize(kept, {"main": 1}, stop=[taken], grace=0.3), stop(1, type="preempt", grace=0))
    assert (await joined.ending_of(1))["exit_code"] == (await joined.ending_of(2))["exit_code"] == 137
    assert not any(map(is_alive, pids))


async def test_a_shrink_that_lists_a_task_which_has_ended_changes_only_the_size(joined):
    kept, gone = member(1, STAYS, {"main": 2}), member(2, STAYS, {"main": 2})
    await joined.decide(admit(kept, gone))
    pid, file = await pid_and_file(joined, kept)
    await joined.decide(stop(2))
    await joined.ending_of(2)
    await joined.decide(resize(kept, {"main": 1}, stop=[gone]))
    await all_before_is_done(joined)
    assert (file.read_text(), is_alive(pid), joined.tasks_in("tasks.ended")) == ("1\n", True, [2, 999])


async def test_a_reservation_starts_nothing_and_shows_in_the_log_of_the_nodes_that_it_names(joined):
    reserve = {"type": "reserve", "uid": 1, "start_by": 60, "reason": "making_room"}
    with capture_logs() as lines:
        await joined.decide(
            reserve | {"job": "here", "nodes": {"n1": {"gpu": 2}, "n2": {"gpu": 8}}},
            reserve | {"job": "n1", "nodes": {"n2": {"gpu": 8}}},
        )
        await all_before_is_done(joined)
    said = [(line["job"], line["resources"], line["start_by"]) for line in lines if line["event"] == "room reserved"]
    assert said == [("here", {"gpu": 2}, 60)]
    assert joined.tasks_in("tasks.started") == [999]
