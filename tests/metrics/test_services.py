"""The metrics of real processes."""

import signal
import socket

import httpx
import psutil
import pytest

from moorage import Rejected
from tests.metrics.scraping import Scrape, await_value, url_of

PORT = "--metrics-port", "0"


def listening(service):
    connections = psutil.Process(service.process.pid).net_connections("tcp")
    return [connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN]


def test_scheduler_and_executor_count_what_happens_and_a_standby_takes_over(site):
    first = site.start("scheduler", *PORT, env={"MOORAGE_SNAPSHOT_BYTES": "1"})
    executor = site.executor("n1", *PORT)
    second = site.start("scheduler", *PORT).expect("standing by")
    leader, standby, node = map(url_of, (first, second, executor))
    assert listening(executor) == listening(first) == ["127.0.0.1"]

    client = site.client
    client.submit(["sleep", "600"], name="victim", resources={"cpu": 4}, count=2)
    await_value(node, 2, "moorage_executor_tasks")
    with pytest.raises(Rejected):
        client.submit(["true"], name="victim")
    site.finish_of(client.submit(["false"], name="urgent", priority=1))
    site.await_decision("victim", "running", 2)

    decisions = site.decisions()
    scrape = await_value(leader, len(decisions), "moorage_scheduler_decisions_total")
    for kind in {decision.type for decision in decisions}:
        expected = sum(decision.type == kind for decision in decisions)
        assert scrape("moorage_scheduler_decisions_total", type=kind) == expected
    assert scrape("moorage_scheduler_stops_total", reason="higher_priority") == 1
    assert (
        scrape("moorage_scheduler_finishes_total", outcome="failed") == scrape("moorage_scheduler_finishes_total") == 1
    )
    assert scrape("moorage_scheduler_inputs_total", topic="jobs") == 3
    assert scrape("moorage_scheduler_wait_seconds_count") == 2
    step = scrape("moorage_scheduler_step")
    assert scrape("moorage_scheduler_commit_seconds_count") == step >= decisions[-1].step
    await_value(leader, 0, "moorage_scheduler_unread_inputs", topic="jobs")
    first.expect("snapshot stored")
    assert Scrape(leader)("moorage_scheduler_snapshots_total", outcome="stored") >= 1

    scrape = await_value(node, 5, "moorage_executor_tasks_started_total")
    ended = [scrape("moorage_executor_tasks_ended_total", outcome=each) for each in ("stopped", "failed", "succeeded")]
    assert (ended, scrape("moorage_executor_tasks"), scrape("moorage_executor_serving")) == ([2, 1, 0], 2, 1)

    scrape = await_value(standby, step, "moorage_scheduler_step")
    assert (scrape("moorage_scheduler_leading"), scrape("moorage_scheduler_decisions_total")) == (0, 0)
    assert first.stop() == 0
    assert await_value(standby, 1, "moorage_scheduler_leading")("moorage_scheduler_terms_total") == 1


def test_an_executor_tells_of_a_lapsed_lease_and_nothing_listens_unless_asked(embedded):
    scheduler = embedded.scheduler()
    executor = embedded.executor("n1", "--lease", "2s", *PORT)
    url = url_of(executor)
    assert listening(scheduler) == []
    embedded.client.send({"type": "node.removed", "node": "n1", "reason": "lease_expired"})
    executor.expect("node joined", times=2)
    assert Scrape(url)("moorage_executor_lease_lapses_total") >= 1

    with httpx.Client(trust_env=False) as http:
        assert http.get(url, headers={"Host": "elsewhere.example"}).status_code == 403
        assert http.get(url, headers={"Host": "localhost:80"}).status_code == 200
        assert http.get(url.replace("/metrics", "/")).status_code == 404
    assert executor.stop(signal.SIGINT) == 0
    assert "Traceback" not in executor.stderr


def test_a_port_that_is_taken_is_an_error_that_names_it(embedded):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = embedded.run("scheduler", "--metrics-port", port, status=1).stderr
    assert f"cannot serve metrics on 127.0.0.1:{port}: Address already in use" in refusal
