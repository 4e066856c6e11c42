"""What follows the decisions waits for a broker that has gone, says so once, and misses nothing."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.running import DEADLINE, Site
from tests.waiting import wait_until

WAITING, BACK = "moorage: waiting for the log", "moorage: the log answers again"


def test_commands_and_the_client_wait_through_an_outage(local_kafka, tmp_path, cluster, caplog):
    kafka = "--dir", tmp_path / "kafka"
    address = local_kafka("start", *kafka, "--port", 0).stdout.strip()
    try:
        with ThreadPoolExecutor() as threads, Site(tmp_path, address, cluster) as site:
            scheduler = site.scheduler()
            job = site.client.submit("true", name="a")
            waiting, following = site.start("wait", "a"), site.start("decisions", "--follow", "--json")
            following.expect('"accept"')
            # A reader has a connection of its own, and is opened only after the log has answered.
            wait_until(lambda: len(psutil.Process(waiting.process.pid).net_connections()) > 1, "`wait` to read")
            scheduler.stop()
            local_kafka("kill", *kafka)

            finish = threads.submit(site.client.wait, job, 2 * DEADLINE)  # It begins during the outage.
            waiting.expect(WAITING)
            following.expect(WAITING)
            wait_until(lambda: WAITING in caplog.text, "the client's warning")
            assert local_kafka("start", *kafka, "--port", address.rpartition(":")[2]).returncode == 0
            site.scheduler()
            site.client.cancel(job)

            assert finish.result().outcome == "cancelled"
            assert waiting.wait() == 1
            assert "a was cancelled" in waiting.stderr
            following.expect('"finish"')
            assert [json.loads(line)["seq"] for line in following.stdout.splitlines()] == [
                d.seq for d in site.decisions()
            ]
            for said in waiting.stderr, following.stderr, caplog.text:
                assert (said.count(WAITING), said.count(BACK)) == (1, 1)
    finally:
        local_kafka("kill", *kafka)


def test_an_address_that_has_never_answered_is_not_waited_for(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with Site(tmp_path, f"kafka://127.0.0.1:{unused.getsockname()[1]}", "moorage") as site:
            for command in ("wait", "a"), ("decisions", "--follow"):
                assert "no broker answers" in site.run(*command, status=3).stderr
