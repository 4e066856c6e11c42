import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.log.outside import Outsider

LAUNCHER = Path(__file__).parents[2] / "deploy" / "local-kafka"


def launch(*arguments, **environment):
    command = [sys.executable, LAUNCHER, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=60)


def test_the_broker_starts_once_on_loopback_and_stops(local_kafka, tmp_path, cluster):
    folder = tmp_path / "with space"
    try:
        address = local_kafka("start", "--dir", folder, "--port", 0).stdout.splitlines()[-1]
        Outsider(address).create(cluster)
        broker = psutil.Process(int((folder / "broker.pid").read_text()))
        listening = {each.laddr.ip for each in broker.net_connections() if each.status == psutil.CONN_LISTEN}
        assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}

        assert launch("start", MOORAGE_KAFKA_DIR=str(folder)).stdout.splitlines()[-1] == address
        assert int((folder / "broker.pid").read_text()) == broker.pid
        assert "runs on port" in local_kafka("start", "--dir", folder, "--port", 1).stderr
    finally:
        stopped = local_kafka("stop", "--dir", folder)
    assert stopped.returncode == 0
    assert not broker.is_running() or broker.status() == psutil.STATUS_ZOMBIE
    assert (folder / "data" / f"{cluster}-0").is_dir()
    assert local_kafka("stop", "--dir", folder).returncode == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--brokers", 1], "was made with --brokers 3"), (["--broker", 4], "no broker 4"), (["--broker", 1], "alone")],
)
def test_a_start_that_does_not_suit_a_folder_of_three_is_refused(tmp_path, options, cause):
    """`tests/chaos/` runs the three, and kills and restarts one."""
    (tmp_path / "broker-1").mkdir()
    refused = launch("start", "--dir", tmp_path, *options)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert cause in refused.stderr


def test_stop_spares_a_process_that_has_the_brokers_old_id(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "broker.pid").write_text(str(bystander.pid))
        stopped = launch("stop", "--dir", tmp_path)
        bystander.communicate(b"\n")
    assert (stopped.returncode, bystander.returncode) == (0, 0)
    assert "No broker runs" in stopped.stderr


@pytest.mark.usefixtures("kafka_address")  # so that the jars are there
def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        refused = launch("start", "--dir", tmp_path, "--port", port)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith(f"local-kafka: cannot use port {port}")


@pytest.mark.parametrize(("java", "cause"), [(None, "needs Java 17"), ("1.8.0", "needs Java 17"), ("21", "Maven")])
def test_a_missing_tool_is_named(tmp_path, java, cause):
    if java:
        (tmp_path / "java").write_text(f"#!/bin/sh\necho 'openjdk version \"{java}\"' >&2\n")
        (tmp_path / "java").chmod(0o700)
    refused = launch("start", "--dir", tmp_path, PATH=str(tmp_path), JAVA_HOME="", XDG_CACHE_HOME=str(tmp_path))
    assert refused.returncode == 1
    (line,) = refused.stderr.splitlines()
    assert cause in line
