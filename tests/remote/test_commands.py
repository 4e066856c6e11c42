"""Commands do through a gateway what they do on the log."""

import asyncio
import json
import signal

import pytest

from moorage import AsyncClient
from moorage_log.address import open_log
from moorage_log.interface import OutOfRange
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from tests.gateway.serving import gateway_of, start_gateway
from tests.remote.conftest import Cluster
from tests.running import DEADLINE


def test_a_job_is_submitted_waited_for_and_read_with_a_token_alone(remote, ada):
    done = ada.run("submit", "--name", "../a job?", "--wait", "--", "sh", "-c", "env; exit 7", status=7)
    assert done.stdout == "../a job?\n"
    assert "MOORAGE_JOB=../a job?\n" in done.stderr
    assert "MOORAGE_OUTPUT_SECRET" not in done.stderr
    assert remote.user("ada", "read").json("wait", "../a job?", "--json", status=7)["outcome"] == "failed"
    assert f"in the cluster {remote.site.cluster};" in ada.run("logs", "nobody", status=1).stderr
    assert "serves the cluster" in ada.run("jobs", "--cluster", "other", status=2).stderr


def test_logs_come_from_the_executors_and_equal_the_files(remote, ada):
    script = f"seq {limits.OUTPUT_BYTES // 5}; printf 'no end on %s' $MOORAGE_NODE"
    groups = [{"name": node, "resources": {"cpu": 1}, "selector": {"name": node}} for node in remote.executors]
    ada.finish_of(ada.client.submit(script, name="spread", groups=groups))
    lines = {node: [*range(1, limits.OUTPUT_BYTES // 5 + 1), f"no end on {node}"] for node in ("n1", "n2")}
    expected = {node: "".join(f"[{node}/0] {line}\n" for line in lines[node]) for node in lines}
    assert (
        ada.run("logs", "spread").stdout == expected["n1"] + expected["n2"] == remote.site.run("logs", "spread").stdout
    )

    remote.executors["n2"].stop(signal.SIGQUIT)  # Its files stay where they are, but nobody else reads them.
    partial = ada.run("logs", "spread", status=1)
    remote.executors["n2"] = remote.executor("n2")
    assert partial.stdout == expected["n1"]
    assert "Cannot ask the executor of n2" in partial.stderr


def test_following_outlasts_a_restart_of_the_gateway(remote, ada):
    script = "echo before $MOORAGE_RANK; until [ -e go ]; do sleep 0.05; done; echo after $MOORAGE_RANK"
    ada.client.submit(script, name="long", workdir=ada.folder, count=1, min_count=1, elastic=True)
    gateway = start_gateway(remote.site, env=remote.secret)
    logs = ada.start("logs", "long", "--follow", "--log", gateway.url).expect("before 0")
    decisions = ada.start("decisions", "--follow", "--json", "--job", "long", "--log", gateway.url).expect("admit")
    gateway.background.stop(signal.SIGKILL)
    logs.expect("waiting for the log"), decisions.expect("waiting for the log")

    ada.run("resize", "long", 2)
    ada.await_decision("long", "resize")
    (ada.folder / "go").touch()
    ada.finish_of("long")
    gateway = start_gateway(remote.site, "--port", gateway.url.rpartition(":")[2], env=remote.secret)
    assert logs.wait() == 0
    lines = [line.removeprefix("[0] ") for line in logs.stdout.splitlines()]  # It is marked once it has a peer.
    assert lines == ["before 0", "after 0", "[1] before 1", "[1] after 1"]
    decisions.expect('"finish"').stop()
    gateway.background.stop()
    assert [json.loads(line)["seq"] for line in decisions.stdout.splitlines()] == [
        decision.seq for decision in remote.site.decisions("long")
    ]


def test_an_admin_verifies_the_same_journal(remote, admin):
    admin.finish_of(admin.client.submit("true"))
    exported = admin.json("replay", "export", "copy", "--json")
    assert remote.site.json("replay", "verify", "--expect-head", exported["head"], "--json")["ok"]


async def test_the_client_sends_more_than_one_request_holds_in_order(remote):
    labels = {"filler": "x" * 200_000}
    async with AsyncClient(remote.gateway.url, token=remote.gateway.token("ada"), timeout=DEADLINE) as client:
        jobs = await asyncio.gather(*(client.submit("true", held=True, labels=labels) for _ in range(12)))
        assert [job.uid for job in jobs] == sorted(job.uid for job in jobs)
        await asyncio.gather(*map(client.cancel, jobs))
        first = await client.submit("true", id="chosen")
        assert await client.submit("true", id="chosen") == first


async def test_an_offset_that_the_topic_lacks_is_an_error(remote):
    log = open_log(remote.gateway.url, "moorage")
    with pytest.raises(OutOfRange):
        await (await log.reader(Topic.DECISIONS, 10**9)).read(0)
    await log.close()


def test_up_needs_no_set_up_and_its_address_is_a_log(embedded):
    gateway = gateway_of(embedded, embedded.up())
    address = f"{gateway.url}/#token={gateway.printed_token}"
    assert embedded.run("submit", "--log", address, "--wait", "--", "echo", "hello").stderr.endswith("hello\n")


def test_a_gateway_on_kafka_serves_the_same(kafka_address, tmp_path):
    with Cluster(tmp_path, kafka_address) as cluster:
        ada = cluster.start(["n1"]).user("ada")
        assert ada.run("submit", "--name", "a", "--wait", "--", "echo", "hello").stderr.endswith("hello\n")
        assert ada.decisions() == cluster.site.decisions()
