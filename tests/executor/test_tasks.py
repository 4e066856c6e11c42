"""What a task is given, and how it ends."""

import os
import shutil
import sys

import pytest

from moorage_executor.process.ledger import read_ledger
from tests.executor.scripted import admit, eventually, stop, task
from tests.running import is_alive

IGNORES_SIGTERM = "trap '' TERM; echo $$; sleep 600"


async def environment_of(script, task):
    await script.ending_of(task["id"])
    return dict(line.partition("=")[::2] for line in script.output_of(task).splitlines())


async def test_a_task_gets_the_contracts_environment_with_ranks_counted_over_all_groups(joined):
    job = {"job": "a b/c", "uid": 1, "attempt": 2, "counts": {"servers": 2, "learners": 3}, "leader": "10.0.0.7"}
    run = {"env": {"STEPS": 5, "DEBUG": True, "RANK": "mine"}}
    here = task(1, ["env"], **job, group="learners", rank=1, run=run)
    await joined.decide(admit(here, task(2, ["env"], **job, group="servers", node="n2")))
    assert (await environment_of(joined, here)).items() >= {
        "MOORAGE_JOB": "a b/c",
        "MOORAGE_ATTEMPT": "2",
        "MOORAGE_GROUP": "learners",
        "MOORAGE_RANK": "1",
        "MOORAGE_COUNT": "3",
        "CUDA_VISIBLE_DEVICES": "",
        "MASTER_ADDR": "10.0.0.7",
        "MASTER_PORT": "29500",
        "RANK": "3",
        "WORLD_SIZE": "5",
        "PET_MASTER_ADDR": "10.0.0.7",
        "PET_MASTER_PORT": "29500",
        "PET_NODE_RANK": "3",
        "PET_NNODES": "5",
        "MOORAGE_LOG": joined.address,
        "MOORAGE_CLUSTER": "test",
        "STEPS": "5",
        "DEBUG": "true",
    }.items()
    assert joined.tasks_in("tasks.started") == [1]


async def test_devices_are_named_as_the_executors_own_cuda_visible_devices_names_them(script, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,4,GPU-77")
    async with script.executor(resources={"gpu": 3}):
        await script.welcome(given := task(1, ["env"], devices=[0, 2]), task(2, ["env"], devices=[3]))
        assert (await environment_of(script, given))["CUDA_VISIBLE_DEVICES"] == "6,GPU-77"
        assert "was given GPU 3" in (await script.ending_of(2))["message"]


async def test_a_string_runs_under_a_shell_in_the_workdir_and_a_list_does_not(joined, tmp_path):
    shell, plain = task(1, "pwd -P; echo oops >&2", run={"workdir": str(tmp_path)}), task(2, ["echo", "$HOME", 5])
    await joined.decide(admit(shell), admit(plain))
    assert await joined.ending_of(1) == await joined.ending_of(2) == {"outcome": "succeeded", "exit_code": 0}
    assert joined.output_of(shell) == f"{tmp_path.resolve()}\noops\n"
    assert joined.output_of(plain) == "$HOME 5\n"


async def test_the_executor_itself_never_looks_at_a_workdir_whose_mount_could_hang(joined, tmp_path, monkeypatch):
    (mount := tmp_path / "mount").mkdir()
    looked_at = []
    for name in "stat", "lstat", "access", "open":
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda path, *more, real=real, **flags: looked_at.append(str(path)) or real(path, *more, **flags)
        )
    await joined.decide(admit(task(1, ["true"], run={"workdir": str(mount)})))
    assert (await joined.ending_of(1))["outcome"] == "succeeded"
    assert looked_at
    assert not [path for path in looked_at if str(mount) in path]


async def test_a_failure_is_reported_with_its_exit_code_or_signal(joined):
    await joined.decide(admit(task(1, "exit 7")), admit(task(2, "kill -KILL $$")))
    assert await joined.ending_of(1) == {"outcome": "failed", "exit_code": 7}
    assert await joined.ending_of(2) == {"outcome": "failed", "exit_code": 137, "message": "ended by SIGKILL"}


@pytest.mark.parametrize(
    ("run", "cause", "exit_code"),
    [
        ({"command": None}, "has no run.command", None),
        ({"command": []}, "has no run.command", None),
        ({"command": {"a": 1}}, "must be a list or a string", None),
        ({"command": ["echo", ["nested"]]}, "run.command[1] must be text", None),
        ({"command": ["echo", "a\0b"]}, "NUL", None),
        ({"command": ["no-such-program"]}, '"no-such-program": no such command', 127),
        ({"command": ["/"]}, "Permission denied", 126),
        ({"command": ["x" * 5000]}, "too long", 126),
        ({"env": ["A=1"]}, "run.env must map", None),
        ({"env": {"A=B": "1"}}, "cannot name a variable", None),
        ({"env": {"A": None}}, 'run.env["A"] must be text', None),
        ({"workdir": "/no/such/folder"}, "run.workdir /no/such/folder is not a folder", None),
        ({"workdir": "/dev/null"}, "run.workdir /dev/null is not a folder", None),
        ({"workdir": "/" + "x" * 5000}, "is not a folder", None),
        ({"workdir": ["a"]}, "run.workdir must be text", None),
        ({"secrets": {"TOKEN": "hub"}}, "needs an executor with --secrets-dir", None),
        ({"secrets": ["hub"]}, "run.secrets must map", None),
    ],
)
async def test_a_task_that_cannot_run_fails_with_the_cause_and_the_next_one_runs(joined, run, cause, exit_code):
    await joined.decide(admit(bad := task(1, ["true"], run=run)), admit(task(2, ["true"])))
    ending = await joined.ending_of(1)
    assert (ending["outcome"], ending.get("exit_code")) == ("failed", exit_code)
    assert cause in ending["message"]
    assert cause in joined.output_of(bad)
    assert (await joined.ending_of(2))["outcome"] == "succeeded"
    assert joined.tasks_in("tasks.started") == [2]


async def test_a_jobs_name_never_becomes_a_path(joined, tmp_path):
    await joined.decide(admit(task(1, ["true"], job="../../../escaped")))
    await joined.ending_of(1)
    assert not list(tmp_path.parent.rglob("*escaped*"))
    assert len(list(joined.folder.logs.iterdir())) == 1


@pytest.mark.parametrize("type", ["stop", "preempt"])
async def test_a_stopped_task_has_its_grace_to_clean_up(joined, type):
    tidy = task(1, "trap 'sleep 0.3; echo saved; exit 0' TERM; echo ready; while :; do sleep 0.05; done")
    await joined.decide(admit(tidy))
    await joined.first_line_of(tidy)
    await joined.decide(stop(1, type=type))
    assert await joined.ending_of(1) == {"outcome": "stopped", "exit_code": 0}
    assert joined.output_of(tidy).endswith("saved\n")


async def test_a_task_that_ignores_sigterm_is_killed_after_the_earliest_grace(joined):
    await joined.decide(admit(stubborn := task(1, IGNORES_SIGTERM)))
    pid = int(await joined.first_line_of(stubborn))
    await joined.decide(stop(1, grace=600), stop(1, grace=0.2), stop(1, grace=600))
    ending = await joined.ending_of(1)
    assert (ending["outcome"], ending["exit_code"]) == ("stopped", 137)
    assert not is_alive(pid)


async def test_a_stop_reaches_the_children_even_if_they_are_suspended(joined):
    await joined.decide(admit(parent := task(1, "sleep 600 & kill -STOP $!; echo $!; kill -STOP $$")))
    child = int(await joined.first_line_of(parent))
    await joined.decide(stop(1, grace=600))
    assert await joined.ending_of(1) == {"outcome": "stopped", "exit_code": 143}
    assert not is_alive(child)


async def test_what_the_leader_leaves_behind_is_gone_before_its_own_outcome_is_reported(joined):
    await joined.decide(admit(careless := task(1, "trap '' TERM; sleep 600 & echo $!", grace=0.5)))
    assert await joined.ending_of(1) == {"outcome": "succeeded", "exit_code": 0}
    assert not is_alive(int(joined.output_of(careless)))


async def test_the_kill_also_reaches_workers_that_a_launcher_put_into_groups_of_their_own(joined):
    program = (
        "import signal, subprocess; signal.signal(signal.SIGTERM, signal.SIG_IGN);"
        "worker = subprocess.Popen(['sleep', '60'], start_new_session=True); print(worker.pid, flush=True);"
        "worker.wait()"
    )
    await joined.decide(admit(launcher := task(1, [sys.executable, "-c", program])))
    worker = int(await joined.first_line_of(launcher))
    await joined.decide(stop(1, grace=0.3))
    await joined.ending_of(1)
    await eventually(lambda: not is_alive(worker), "the worker's end")


async def test_tasks_end_as_well_where_exits_have_to_be_polled(joined, monkeypatch):
    monkeypatch.delattr("os.pidfd_open", raising=False)
    await joined.decide(admit(task(1, "sleep 0.1; exit 3")))
    assert await joined.ending_of(1) == {"outcome": "failed", "exit_code": 3}


async def test_a_task_waits_again_when_the_node_cannot_keep_its_output(joined):
    await joined.decide(admit(task(1, ["true"])))
    await joined.ending_of(1)
    joined.folder.logs.rename(joined.folder.logs.with_name("moved"))
    joined.folder.logs.touch()
    await joined.decide(admit(task(2, ["true"])))
    ending = await joined.ending_of(2)
    assert ending["outcome"] == "stopped"
    assert "cannot write its state" in ending["message"]


@pytest.mark.parametrize("grace", [600, 0.3], ids=["obeys", "ignores"])
async def test_a_stop_reaches_a_process_group_that_the_task_made_as_timeout_does(joined, grace):
    stubborn = "signal.signal(signal.SIGTERM, signal.SIG_IGN);" if grace < 1 else ""
    program = f"import os, signal, time; {stubborn} os.setpgid(0, 0); print(os.getpid(), flush=True); time.sleep(600)"
    await joined.decide(admit(wrapped := task(1, f"{sys.executable} -c '{program}'; echo done")))
    child = int(await joined.first_line_of(wrapped))
    await joined.decide(stop(1, grace=grace))
    await joined.ending_of(1)
    assert not is_alive(child)


async def test_a_state_folder_that_was_deleted_is_made_again(joined):
    shutil.rmtree(joined.folder.state_dir)
    await joined.decide(admit(task(1, ["true"])))
    assert (await joined.ending_of(1))["outcome"] == "succeeded"
    assert 1 in read_ledger(next(joined.folder.nodes.glob("*.jsonl")))
