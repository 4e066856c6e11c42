"""A real scheduler and real executors, which are stopped, killed and frozen."""

import os
import signal
import sys
import time
from pathlib import Path

from tests.running import Site, is_alive, processes_under, read_when_written
from tests.waiting import wait_until

# The first attempt runs until it is stopped, and leaves the pids of its shell and of a child. The next one succeeds.
FIRST_ATTEMPT_LASTS = "[ $MOORAGE_ATTEMPT -gt 1 ] && exit; sleep 600 & echo $$ $! >> pids; wait"
STUBBORN = "trap '' TERM; " + FIRST_ATTEMPT_LASTS


def start_job(site, script=FIRST_ATTEMPT_LASTS, **options):
    job = site.client.submit(script, workdir=site.folder, **options)
    return job, [int(pid) for pid in read_when_written(site.folder / "pids")[0].split()]


def test_up_tells_how_to_submit_and_on_ctrl_c_leaves_nothing_behind(site):
    up = site.up()
    assert f"moorage submit --log {site.log} --cluster {site.cluster} --wait -- echo hello" in up.stdout
    job, _ = start_job(site)
    assert up.stop(signal.SIGINT) == 0
    assert processes_under(site.folder) == []
    (stop,) = site.decisions(job.job, "stop")
    assert (stop.reason, stop.requeue, stop.retry_at) == ("node_lost", True, None)

    site.up()
    assert site.finish_of(job).outcome == "succeeded"
    assert site.json("replay", "verify", "--json")["ok"]


def test_a_cancelled_job_finishes_when_its_grace_has_passed_and_all_its_processes_are_killed(live):
    job, pids = start_job(live, STUBBORN, grace=1)
    live.client.cancel(job)
    finish = live.finish_of(job)
    assert finish.outcome == "cancelled"
    assert finish.time - live.await_decision(job.job, "stop").time >= 0.99
    assert not any(map(is_alive, pids))


def test_one_failed_task_stops_its_gang(live):
    finish = live.finish_of(live.client.submit("[ $RANK = 1 ] && exit 9; sleep 600", count=3))
    assert (finish.outcome, finish.cause.exit_code) == ("failed", 9)


def test_a_second_signal_kills_the_tasks_at_once_and_a_cordon_outlasts_the_restart(embedded):
    embedded.scheduler()
    executor = embedded.executor()
    job, pids = start_job(embedded, STUBBORN, grace=600)
    embedded.run("node", "cordon", "n1")
    executor.send_signal(signal.SIGTERM)
    executor.expect("stopping tasks")
    assert all(map(is_alive, pids))
    assert executor.stop() == 0
    assert not any(map(is_alive, pids))

    embedded.executor()
    assert len(embedded.decisions(job.job, "admit")) == 1
    embedded.run("node", "uncordon", "n1")
    assert embedded.finish_of(job).outcome == "succeeded"


def test_tasks_outlive_their_executors_and_the_next_takes_over_at_once_with_their_exit_codes(site):
    site.scheduler()
    options = "n1", "--lease", "1h"
    first = site.executor(*options)
    script = "echo $$ >> $MOORAGE_JOB; until [ -e $MOORAGE_JOB.go ]; do sleep 0.05; done; exit "
    early = site.client.submit(script + "7", name="early", workdir=site.folder)
    late = site.client.submit(script + "0", name="late", workdir=site.folder)
    pids = [int(read_when_written(site.folder / name)[0]) for name in ("early", "late")]
    first.stop(signal.SIGKILL)
    (site.folder / "early.go").touch()
    wait_until(lambda: not is_alive(pids[0]), "the first task's end")

    second = site.executor(*options)
    finish = site.finish_of(early)
    assert (finish.outcome, finish.cause.exit_code) == ("failed", 7)
    assert second.stop(signal.SIGQUIT) == 0
    third = site.executor(*options)
    assert is_alive(pids[1])
    (site.folder / "late.go").touch()
    assert site.finish_of(late).outcome == "succeeded"
    assert site.decisions("late", "stop") == []
    assert [(site.folder / name).read_text() for name in ("early", "late")] == [f"{pid}\n" for pid in pids]
    assert third.stop() == 0


def test_an_executor_that_starts_after_the_lease_has_lapsed_stops_the_old_tasks(embedded):
    embedded.scheduler()
    first = embedded.executor("n1", "--lease", "2s")
    job, pids = start_job(embedded)
    first.stop(signal.SIGKILL)
    assert embedded.await_decision(job.job, "stop").reason == "node_lost"
    assert all(map(is_alive, pids))
    embedded.executor()
    assert not any(map(is_alive, pids))
    assert embedded.finish_of(job).outcome == "succeeded"


def test_a_node_whose_lease_lapsed_stops_its_old_tasks_and_returns(site):
    site.scheduler()
    executor = site.executor("n1", "--lease", "2s")
    job, pids = start_job(site)
    site.freeze(executor)
    assert site.await_decision(job.job, "stop").reason == "node_lost"
    executor.send_signal(signal.SIGCONT)
    assert site.finish_of(job).outcome == "succeeded"
    assert not any(map(is_alive, pids))


def test_a_node_that_an_operator_removed_stays_away_until_its_executor_is_restarted(embedded):
    embedded.scheduler()
    executor = embedded.executor("n1", "--lease", "3s")
    job, pids = start_job(embedded)
    embedded.run("node", "remove", "n1")
    executor.expect("the node was removed")
    wait_until(lambda: not any(map(is_alive, pids)), "the end of the tasks")
    assert executor.stop() == 0
    assert len(embedded.decisions(job.job, "admit")) == 1
    embedded.executor()
    assert embedded.finish_of(job).outcome == "succeeded"


def test_a_second_executor_for_a_node_is_refused_and_disturbs_nothing(embedded):
    up = embedded.up()
    job, pids = start_job(embedded)
    alias = embedded.folder / "alias.sqlite"
    alias.symlink_to(embedded.log)
    for command in ["up"], ["executor", "process", "--log", alias]:
        refusal = embedded.run(*command, "--node", "n1", status=1).stderr
        assert f"already has an executor (process {up.process.pid}" in refusal
    assert embedded.finish_of(embedded.client.submit("true")).outcome == "succeeded"
    assert embedded.decisions(job.job, "stop") == []
    assert all(map(is_alive, pids))


def test_an_executor_that_cannot_keep_state_leaves_no_node_behind(embedded):
    embedded.scheduler()
    (file := embedded.folder / "a file").touch()
    refusal = embedded.run("executor", "process", "--node", "n1", "--state-dir", file, status=1).stderr
    assert f"cannot keep state in {file.resolve()}" in refusal
    job = embedded.client.submit("true", resources={})
    embedded.executor("n2")
    assert embedded.await_decision(job.job, "admit").start[0].node == "n2"


def test_an_executor_waits_for_a_scheduler_that_starts_later(site):
    site.start("executor", "process", "--lease", "3s").expect("no scheduler has answered yet")
    site.scheduler()
    assert site.finish_of(site.client.submit("true", resources={})).outcome == "succeeded"


def test_a_wiped_log_skips_no_task_and_shows_no_old_output(embedded):
    for word in "old", "new":
        up = embedded.up()
        embedded.run("submit", "--name", "same", "--held", "echo", word)
        embedded.run("logs", "same", status=1)
        embedded.run("release", "same")
        assert embedded.run("logs", "--follow", "same").stdout == f"{word}\n"
        up.stop(signal.SIGKILL)
        for path in Path(embedded.log), *embedded.folder.glob("log.sqlite-[ws]*"):
            path.unlink()
    assert len(list(embedded.folder.rglob("1-*.log"))) == 2


def test_clusters_and_logs_share_the_default_folder_without_confusion(tmp_path):
    with (
        Site(tmp_path, str(tmp_path / "one.sqlite"), "a") as first,
        Site(tmp_path, str(tmp_path / "one.sqlite"), "b") as second,
        Site(tmp_path, str(tmp_path / "two.sqlite"), "a") as third,
    ):
        sites = first, second, third
        for number, site in enumerate(sites):
            site.up()
            site.finish_of(site.client.submit(f"echo {number}", name="same"))
        assert [site.run("logs", "same").stdout for site in sites] == ["0\n", "1\n", "2\n"]


def test_the_gpus_that_nvidia_smi_lists_are_given_out(embedded):
    stand_in = embedded.folder / "nvidia-smi"
    stand_in.write_text("#!/bin/sh\nprintf '0\\n1\\n2\\n'\n")
    stand_in.chmod(0o755)
    embedded.up(env={"PATH": f"{embedded.folder}{os.pathsep}{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "2,0"})
    done = embedded.run("submit", "--wait", "--count", 2, "--gpu", 1, "sh", "-c", "echo $CUDA_VISIBLE_DEVICES")
    assert {"[0] 2", "[1] 0"} <= set(done.stderr.splitlines())


def test_a_node_that_is_leaving_gets_no_new_job(embedded):
    embedded.scheduler()
    leaving = embedded.executor()
    start_job(embedded, STUBBORN, grace=600)
    leaving.send_signal(signal.SIGTERM)
    wait_until(lambda: embedded.json("nodes", "--json")[0]["taints"], "the node to close")
    job = embedded.client.submit("true")
    assert embedded.decisions(job.job, "admit") == []
    leaving.stop()
    embedded.executor()
    assert embedded.finish_of(job).outcome == "succeeded"


def test_a_job_that_succeeded_in_time_while_no_scheduler_ran_has_succeeded(site):
    scheduler = site.scheduler()
    executor = site.executor()
    job = site.client.submit("until [ -e go ]; do sleep 0.05; done", workdir=site.folder, time_limit=5)
    deadline = site.await_decision(job.job, "admit").deadline
    scheduler.stop(signal.SIGKILL)
    (site.folder / "go").touch()
    executor.expect("task ended")
    wait_until(lambda: time.time() > deadline, "the time limit to pass")
    site.scheduler()
    assert site.finish_of(job).outcome == "succeeded"
    assert site.json("replay", "verify", "--json")["ok"]


# After a suspend the wall clock has moved on, and the monotonic one has not.
SLEEPS_AN_HOUR_ON_SIGUSR1 = """
import signal, time
from moorage.cli import main
real, slept = time.time_ns, []
time.time_ns = lambda: real() + len(slept) * 3600 * 10**9
signal.signal(signal.SIGUSR1, lambda *_: slept.append(1))
main()
"""


def test_a_jump_of_the_clock_lapses_no_lease(tmp_path):
    with Site(tmp_path, str(tmp_path / "log"), "moorage", [sys.executable, "-c", SLEEPS_AN_HOUR_ON_SIGUSR1]) as site:
        up = site.up()
        job, _ = start_job(site)
        up.send_signal(signal.SIGUSR1)
        wait_until(lambda: site.client.send({"type": "policy.set"}).time > time.time() + 3000, "a step after the jump")
        site.client.send({"type": "policy.set"})
        assert site.decisions(job.job, "stop") == []
