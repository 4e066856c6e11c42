"""The client against a running cluster."""

import asyncio
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from moorage import AsyncClient, Client, ClientError, NoAnswer, Rejected, UnknownJob
from moorage_schemas.events import QueueSet


def test_a_submitted_job_runs_and_its_finish_is_returned(live, tmp_path):
    job = live.client.submit(["sh", "-c", "echo $WORD > out"], env={"WORD": "hi"}, workdir=tmp_path)
    finish = live.finish_of(job)
    assert (finish.job, finish.uid, finish.outcome) == (job.job, job.uid, "succeeded")
    assert job.job.startswith("sh-")
    assert (tmp_path / "out").read_text() == "hi\n"


def test_a_failed_job_is_a_result_that_names_its_cause(live):
    finish = live.finish_of(live.client.submit("exit 4"))
    assert (finish.outcome, finish.cause.exit_code, finish.cause.node) == ("failed", 4, "n1")


def test_any_event_can_be_sent_as_a_model_or_a_mapping(live):
    assert live.client.send(QueueSet(queue="vision", limit={"cpu": 2})).type == "accept"
    assert live.client.send({"type": "queue.removed", "queue": "vision", "id": "mine"}).id == "mine"


@pytest.mark.parametrize(
    ("fields", "reason", "cause"),
    [
        ({"prority": 1}, "unknown_field", 'did you mean "priority"'),
        ({"time_limit": float("nan")}, "malformed", "NaN"),
        ({"labels": {"a": "x" * 2_000_000}}, "too_large", "too large"),
        ({"labels": {"a": {1, 2}}}, "malformed", "type set"),
        ({"job": "\udcff"}, "malformed", "not UTF-8"),
        ({"id": 5}, "invalid_value", "id: should be a string"),
        ({"id": ""}, "invalid_value", "id: "),
    ],
)
def test_a_bad_event_is_rejected_with_its_cause(live, fields, reason, cause):
    with pytest.raises(Rejected, match=cause) as caught:
        live.client.send({"type": "job.submitted", "job": "bad"} | fields)
    assert caught.value.reason == reason


def test_an_event_that_is_sent_again_under_its_id_gets_its_first_answer(live):
    id = str(uuid.uuid4())
    first = live.client.submit("true", name="once", id=id)
    live.finish_of(first)
    assert live.client.submit("true", name="once", id=id) == first
    assert len(live.decisions("once", "admit")) == 1


def test_a_waiting_job_is_resized_by_a_number_or_group_by_group(live):
    plain = live.client.submit("true", held=True, count=3, min_count=1)
    groups = [{"name": "head"}, {"name": "worker", "count": 2, "min_count": 1}]
    grouped = live.client.submit("true", held=True, groups=groups)

    async def resize():
        async with AsyncClient(live.log, live.cluster) as client:
            return await client.resize(grouped.job, {"worker": 4})

    assert live.client.resize(plain, 2).uid == plain.uid
    assert asyncio.run(resize()).uid == grouped.uid
    with pytest.raises(Rejected, match="main"):
        live.client.resize(grouped, 2)
    for job, counts in (plain, {"main": 2}), (grouped, {"head": 1, "worker": 4}):
        live.client.release(job)
        assert live.await_decision(job.job, "admit").counts == counts
        live.finish_of(job)


def test_a_held_job_starts_only_when_released(live):
    job = live.client.submit("true", resources={"cpu": 9})
    live.client.hold(job)
    live.client.send({"type": "node.set", "node": "large", "resources": {"cpu": 9}, "taints": []})
    with pytest.raises(TimeoutError):
        live.client.wait(job, timeout=0.2)
    released = live.client.release(job)
    assert live.await_decision(job.job, "admit").seq > released.seq
    live.client.cancel(job)
    live.client.send({"type": "node.removed", "node": "large"})
    assert live.finish_of(job).outcome == "cancelled"


def test_a_name_means_its_last_job_and_a_submission_means_its_own(live):
    first = live.client.submit("exit 1", name="reused")
    assert live.finish_of("reused").uid == first.uid
    second = live.client.submit("true", name="reused", held=True)
    with pytest.raises(TimeoutError):
        live.client.wait("reused", timeout=0.3)
    with pytest.raises(Rejected, match="now belongs to"):
        live.client.cancel(first)
    live.client.cancel("reused")
    with Client(live.log, live.cluster) as newcomer:
        assert (newcomer.wait("reused", 30).uid, newcomer.wait(first, 30).outcome) == (second.uid, "failed")


def test_waiting_for_a_job_that_never_was_is_an_error(live):
    with pytest.raises(UnknownJob, match="nobody"):
        live.client.wait("nobody")


def test_decisions_can_be_followed_from_a_position(live):
    job = live.client.submit("true")
    seen = []
    for decision in live.client.decisions(job.seq, job=job.job, follow=True):
        seen.append(decision.type)
        if decision.type == "finish":
            break
    assert seen[:2] == ["accept", "admit"]


async def test_many_calls_at_once_share_their_appends_and_keep_their_order(live):
    async with AsyncClient(live.log, live.cluster, timeout=60) as client:
        append, appends = client.log.append, []

        async def counted(records):
            appends.append(len(records))
            return await append(records)

        client.log.append = counted
        jobs = await asyncio.gather(*(client.submit(["true"], name=f"many-{n}") for n in range(200)))
        finishes = await asyncio.gather(*(client.wait(job if job.uid % 2 else job.job, 60) for job in jobs))
    assert appends == [200]
    assert [job.uid for job in jobs] == list(range(jobs[0].uid, jobs[0].uid + 200))
    assert [(finish.job, finish.outcome) for finish in finishes] == [(f"many-{n}", "succeeded") for n in range(200)]


async def test_a_call_that_is_cancelled_does_not_disturb_the_others(live):
    async with AsyncClient(live.log, live.cluster, timeout=60) as client:
        job = await client.submit("true", held=True)
        impatient, patient = asyncio.create_task(client.wait(job)), asyncio.create_task(client.wait(job, 60))
        await asyncio.sleep(0)
        impatient.cancel()
        await client.release(job)
        assert (await patient).outcome == "succeeded"


async def test_the_client_still_hears_answers_after_it_was_idle(live, monkeypatch):
    monkeypatch.setattr("moorage.client.listener._LINGER_SECONDS", 0)
    async with AsyncClient(live.log, live.cluster, timeout=60) as client:
        for _ in range(5):
            await client.wait(await client.submit("true"), 60)
            live.finish_of(live.client.submit("true"))


async def test_the_plain_client_works_inside_a_running_loop(live):
    with Client(live.log, live.cluster) as client:
        assert client.wait(client.submit("true"), 60).outcome == "succeeded"
    with pytest.raises(ClientError, match="closed"):
        client.submit("true")


def test_threads_can_share_the_plain_client(live):
    with ThreadPoolExecutor(8) as threads:
        codes = threads.map(lambda n: live.finish_of(live.client.submit(f"exit {n}")).cause.exit_code, range(1, 17))
    assert list(codes) == list(range(1, 17))


def test_a_producer_finds_its_cluster_in_the_environment_and_never_loads_the_scheduler(live):
    program = """
import sys, moorage
moorage.Client().submit("true", name="from-the-environment")
print(*{name.partition(".")[0] for name in sys.modules})
"""
    done = subprocess.run([sys.executable, "-c", program], env=live.environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert {"faust", "mode", "moorage_engine", "moorage_scheduler", "typer"}.isdisjoint(done.stdout.split())
    assert live.finish_of("from-the-environment").outcome == "succeeded"


def test_a_client_that_is_dropped_as_the_program_ends_says_nothing(live):
    program = """
import atexit, threading, moorage
clients = [moorage.Client()]
clients[0].send({"type": "policy.set"})
(thread,) = (thread for thread in threading.enumerate() if thread.name == "moorage-client")
atexit.register(lambda: (clients.clear(), thread.join()))
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=live.environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_example_of_a_sweep_runs(live):
    example = Path(__file__).parents[2] / "examples" / "sweep.py"
    done = subprocess.run([sys.executable, example], env=live.environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert (done.stdout.count("succeeded"), done.stdout.count("failed")) == (3, 1)


def test_an_event_that_no_scheduler_answers_stays_stored_and_takes_effect_once(site):
    with Client(site.log, site.cluster, timeout=0.2) as client:
        with pytest.raises(NoAnswer, match="is stored") as caught:
            client.submit("true", name="early")
        client.post([{"type": "job.submitted", "job": "posted", "run": {"command": "true"}}])
    site.up()
    assert site.finish_of(site.client.submit("true", name="early", id=caught.value.id)).outcome == "succeeded"
    assert len(site.decisions("early", "accept")) == 1
    assert site.finish_of("posted").outcome == "succeeded"


def test_a_client_that_was_inherited_through_a_fork_says_so(embedded):
    program = "import os, moorage; client = moorage.Client(); os.wait() if os.fork() else client.submit('true')"
    done = subprocess.run([sys.executable, "-c", program], env=embedded.environment, capture_output=True, timeout=60)
    assert b"does not survive a fork" in done.stderr
