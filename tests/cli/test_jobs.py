"""`submit`, `wait`, `cancel`, `hold`, `release` and `logs`."""

import getpass
import json
import signal

import pytest

from tests.running import read_when_written

on_one_log = pytest.mark.parametrize("live", ["sqlite"], indirect=True)


def test_submit_prints_only_the_name_and_with_wait_shows_the_output_beside_it(live):
    done = live.run("submit", "--wait", "--", "echo", "hi")
    (name,) = done.stdout.splitlines()
    assert name.startswith("echo-")
    assert done.stderr.endswith("hi\n")
    assert live.run("logs", name).stdout == "hi\n"


def test_submit_and_wait_exit_as_the_job_did(live):
    done = live.run("submit", "--name", "seven", "--wait", "--quiet", "sh", "-c", "echo noise; exit 7", status=7)
    assert "seven failed" in done.stderr
    assert "noise" not in done.stderr
    assert live.json("wait", "seven", "--json", status=7)["cause"]["exit_code"] == 7


@on_one_log
def test_a_command_that_does_not_exist_fails_as_in_a_shell(live):
    assert "no such command" in live.run("submit", "--wait", "no-such-program", status=127).stderr


@on_one_log
def test_a_job_that_passes_its_time_limit_exits_with_1(live):
    assert "timed out" in live.run("submit", "--wait", "--time-limit", "0.3s", "sleep", "600", status=1).stderr


@on_one_log
def test_the_options_reach_the_job(live):
    live.client.send({"type": "queue.set", "queue": "system", "allow_required_node": True})
    options = "--count 2 --cpu 500m --memory 1Mi --gpu 2 --priority 5 --time-limit 1h --grace 7s --retries 1"
    options += " --min-count 1 --elastic --no-preemptible --node n1 --queue system"
    options += " --selector rack=7 --selector rack=8 --toleration spot --label team=a --env A=1,B=2 --wait --json"
    done = live.run("submit", *options.split(), "--", "sh", "-c", "echo $A $CUDA_VISIBLE_DEVICES $PWD")
    name = json.loads(done.stdout)["job"]
    admit = live.await_decision(name, "admit")
    assert admit.groups["main"].resources == {"cpu": 0.5, "memory": 2**20, "gpu": 2}
    assert (admit.counts, admit.grace, round(admit.deadline - admit.time)) == ({"main": 2}, 7, 3600)
    folder = live.folder.resolve()
    assert live.run("logs", name).stdout == f"[0] 1,B=2 0,1 {folder}\n[1] 1,B=2 2,3 {folder}\n"
    live.run("replay", "export", "options.jsonl")
    steps = map(json.loads, (live.folder / "options.jsonl").read_text().splitlines())
    (fact,) = [f for step in steps for f in step["facts"] if f["type"] == "job.submitted" and f["job"] == name]
    assert (fact["user"], fact["priority"], fact["retries"]) == (getpass.getuser(), 5, 1)
    assert (fact["groups"][0]["selector"], fact["groups"][0]["tolerations"]) == ({"rack": ["7", "8"]}, ["spot"])
    assert (fact["elastic"], fact["preemptible"], fact["required_node"]) == (True, False, "n1")
    assert fact["groups"][0]["min_count"] == 1


@on_one_log
def test_a_job_asks_for_one_cpu_unless_told_otherwise(live):
    job = live.json("submit", "--json", "true")
    admit = live.await_decision(job["job"], "admit")
    assert (admit.uid, admit.groups["main"].resources) == (job["uid"], {"cpu": 1})


@on_one_log
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--count", 2, "--min-count", 3], "above count"),
        (["--node", "a/b"], "required_node"),
        (["--gpu", "1.5"], "whole number of devices, or a part of one"),
        (["--flavor", "a100,a100"], "named twice"),
        (["--memory", "lots"], "not a quantity"),
    ],
)
def test_a_rejected_submission_prints_no_name(live, options, cause):
    done = live.run("submit", *options, "--", "true", status=1)
    assert cause in done.stderr
    assert done.stdout == ""


def test_a_job_can_be_held_released_and_cancelled(live):
    live.run("submit", "--name", "steered", "--held", "--grace", "0", "sleep", "600")
    live.run("hold", "steered")
    assert "has not started" in live.run("logs", "steered", status=1).stderr
    waiter = live.start("wait", "steered")
    live.run("release", "steered")
    live.await_decision("steered", "running")
    assert "only a waiting job" in live.run("hold", "steered", status=1).stderr
    live.run("cancel", "steered")
    assert (waiter.wait(), waiter.stderr) == (1, "moorage: steered was cancelled\n")


@on_one_log
@pytest.mark.parametrize("command", ["wait", "logs", "cancel"])
def test_an_unknown_job_is_an_error(live, command):
    assert 'no job is named "nobody"' in live.run(command, "nobody", status=1).stderr


@on_one_log
def test_wait_knows_a_job_that_no_decision_has_named_though_its_name_was_used_before(live):
    live.finish_of(live.client.submit("true", name="silent"))
    live.append({"type": "job.submitted", "job": "silent", "held": True})
    live.client.submit("true")  # Its answer shows that the scheduler has come this far.
    assert "has not finished within" in live.run("wait", "silent", "--timeout", "0.2", status=3).stderr


@on_one_log
def test_ctrl_c_leaves_the_job_running_and_says_so(live):
    waiter = live.start("submit", "--name", "left", "--wait", "sh", "-c", "echo begun; sleep 600").expect("begun")
    assert waiter.stop(signal.SIGINT) == 130
    assert "`moorage cancel left` ends it" in waiter.stderr
    live.client.cancel("left")


@on_one_log
def test_logs_show_all_tasks_or_those_chosen(live):
    groups = [{"name": "server"}, {"name": "worker", "count": 2}]
    live.finish_of(live.client.submit("printf 'I am\\n%s' $RANK", name="../a job", groups=groups))
    assert live.run("logs", "../a job").stdout.splitlines()[1::2] == ["[server/0] 0", "[worker/0] 1", "[worker/1] 2"]
    assert live.run("logs", "../a job", "--group", "worker", "--rank", 1).stdout == "I am\n2"
    assert "worker (ranks 0 to 1)" in live.run("logs", "../a job", "--rank", 5, status=1).stderr


def test_logs_follow_a_job_from_before_its_start_to_its_end(live, tmp_path):
    script = "echo first; until [ -e go ]; do sleep 0.05; done; echo last"
    job = live.client.submit(script, held=True, workdir=tmp_path)
    follower = live.start("logs", "--follow", job.job)
    live.client.release(job)
    follower.expect("first")
    (tmp_path / "go").touch()
    assert (follower.wait(), follower.stdout) == (0, "first\nlast\n")


def test_logs_show_the_last_attempt_or_an_earlier_one(embedded):
    up = embedded.up()
    script = "echo attempt $MOORAGE_ATTEMPT | tee begun; [ $MOORAGE_ATTEMPT = 2 ] || sleep 600"
    job = embedded.client.submit(script, workdir=embedded.folder)
    read_when_written(embedded.folder / "begun")
    up.stop()
    embedded.up()
    embedded.finish_of(job)
    last = embedded.run("logs", job.job)
    assert (last.stdout, "--attempt" in last.stderr) == ("attempt 2\n", True)
    assert embedded.run("logs", job.job, "--attempt", 1).stdout == "attempt 1\n"
    assert "no attempt 3" in embedded.run("logs", job.job, "--attempt", 3, status=1).stderr


def test_logs_are_found_in_the_executors_own_folder_or_else_their_place_is_named(embedded):
    folder = embedded.folder.resolve() / "elsewhere"
    embedded.up("--state-dir", folder)
    job = embedded.client.submit("echo hi")
    embedded.finish_of(job)
    assert embedded.run("logs", job.job).stdout == "hi\n"

    (path,) = folder.rglob("*.log")
    moved = folder.rename(folder.with_name("moved"))
    message = embedded.run("logs", job.job, status=1).stderr
    assert "on n1 cannot be read here" in message
    assert message.endswith(f":{path}\n")
    assert embedded.run("logs", job.job, "--state-dir", moved).stdout == "hi\n"
