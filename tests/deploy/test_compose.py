"""`docker-compose.yml`, as far as it can be tried without a Docker engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.service.processes import Commands
from tests.waiting import wait_until

ROOT = Path(__file__).parents[2]


def find_compose():
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]) and subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            return command
    return pytest.skip("neither docker-compose nor docker compose is on PATH")


@pytest.fixture(scope="module")
def services():
    command = [*find_compose(), "--file", ROOT / "docker-compose.yml", "config", "--format", "json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MOORAGE_")}
    checked = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    return json.loads(checked.stdout)["services"]


def test_ports_are_published_on_loopback_only(services):
    assert {port.get("host_ip") for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}


def test_containers_and_host_are_each_told_an_address_that_they_reach(services):
    (port,) = services["kafka"]["ports"]
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"].split(",")
    advertised = {listener.partition("://")[2] for listener in listeners}
    logs = {service["environment"]["MOORAGE_LOG"] for name, service in services.items() if name != "kafka"}
    assert {log.removeprefix("kafka://") for log in logs} | {f"127.0.0.1:{port['published']}"} == advertised


def test_the_image_copies_only_what_exists_and_does_not_run_as_root():
    lines = [line.split() for line in (ROOT / "deploy" / "Dockerfile").read_text().splitlines() if line]
    copied = [path for word, *rest in lines if word == "COPY" and "--from=build" not in rest for path in rest[:-1]]
    allowed = (ROOT / ".dockerignore").read_text().split()
    assert [path for path in copied if not (ROOT / path).exists() or f"!{path}" not in allowed] == []
    assert int([rest[0] for word, *rest in lines if word == "USER"][-1]) > 0


def test_the_services_commands_run_a_gang_over_both_executors(services, kafka_address, cluster, tmp_path):
    log, commands = SimpleNamespace(address=kafka_address, cluster=cluster), Commands(tmp_path)
    ours = {name: service["command"] for name, service in services.items() if name != "kafka"}
    assert {command[0] for command in ours.values()} == {"moorage"}
    ours["gateway"] += ["--host", "127.0.0.1", "--port", "0"]  # In its container it listens everywhere.
    try:
        running = {name: commands.start(log, *command[1:]) for name, command in ours.items()}
        running["scheduler"].wait_for("leading")
        gang = commands.run(log, "submit", "--count", "2", "--cpu", "2", "--wait", "--", "true")
        assert gang.returncode == 0, gang.stderr
        decisions = map(json.loads, commands.run(log, "decisions", "--json").stdout.splitlines())
        (admit,) = (decision for decision in decisions if decision["type"] == "admit")
        assert {task["node"] for task in admit["start"]} == {"node-1", "node-2"}
        assert admit["leader"] in services
        wait_until(lambda: "gateway ready" in running["gateway"].output.read_text(), "the gateway", 60)
        assert [running[name].terminate() for name in ("node-1", "node-2", "gateway", "scheduler")] == [0, 0, 0, 0]
    finally:
        commands.kill_all()
