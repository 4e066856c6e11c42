"""Two executors under one node name, with state folders of their own, as on two machines."""

import shutil
import signal

from tests.running import is_alive, read_when_written
from tests.waiting import wait_until

LASTS = "echo $$ >> pids; until [ -e go ]; do sleep 0.05; done"
SECOND = "executor", "process", "--node", "n1", "--resources", "cpu=1", "--state-dir"


def start_job(site):
    job = site.client.submit(LASTS, workdir=site.folder)
    return job, int(read_when_written(site.folder / "pids")[0])


def test_a_second_executor_is_refused_even_with_a_copy_of_the_state_and_the_first_goes_on(site):
    site.scheduler()
    site.executor("n1", "--state-dir", site.folder / "first")
    job, pid = start_job(site)
    shutil.copytree(site.folder / "first", site.folder / "copy")
    refusal = site.run(*SECOND, site.folder / "copy", status=1).stderr
    assert '"n1" already has an executor' in refusal
    assert str(site.folder.resolve() / "first") in refusal
    assert site.finish_of(site.client.submit("true", resources={"cpu": 7})).outcome == "succeeded"
    (site.folder / "go").touch()
    assert site.finish_of(job).outcome == "succeeded"
    assert (site.folder / "pids").read_text() == f"{pid}\n"


def test_a_second_executor_that_is_ended_before_its_refusal_does_not_remove_the_node(embedded):
    scheduler = embedded.scheduler()
    embedded.executor()
    job, pid = start_job(embedded)
    scheduler.stop()
    second = embedded.start(*SECOND, embedded.folder / "second", "--lease", "1s").expect("no scheduler has answered")
    assert second.stop() == 0
    embedded.scheduler()
    wait_until(lambda: len(embedded.decisions(type="reject")) == 2, "the answers to its joining and leaving", 60)
    assert {decision.reason for decision in embedded.decisions(type="reject")} == {"node_taken"}
    assert embedded.decisions(job.job, "stop") == []
    assert is_alive(pid)
    assert embedded.json("replay", "verify", "--json")["ok"]


def test_an_executor_that_wakes_to_find_its_node_taken_stops_its_old_tasks_and_runs_no_new_one(embedded):
    embedded.scheduler()
    first = embedded.executor("n1", "--lease", "2s")
    job, old = start_job(embedded)
    embedded.freeze(first)
    embedded.await_decision(job.job, "stop")
    embedded.executor("n1", "--state-dir", embedded.folder / "second")
    embedded.await_decision(job.job, "admit", 2)
    first.send_signal(signal.SIGCONT)
    assert first.wait() == 1
    assert "already has an executor" in first.stderr
    assert not is_alive(old)
    (embedded.folder / "go").touch()
    assert embedded.finish_of(job).outcome == "succeeded"
    assert len((embedded.folder / "pids").read_text().splitlines()) == 2
    assert len(embedded.decisions(job.job, "stop")) == 1
