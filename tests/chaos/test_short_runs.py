"""The short form of `tools/bench/chaos`."""

import json
import subprocess
import sys

import pytest

from tests.running import ROOT


def chaos(folder, *arguments):
    command = [sys.executable, "-m", "tools.bench.chaos", "--seed", "1", "--dir", folder, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    report = json.loads(done.stdout)
    assert report["tasks"] > 2  # more than the long jobs
    return report


def test_nothing_is_lost_or_repeated_on_sqlite(tmp_path):
    kinds = {"kill-leader", "term-leader", "pause-leader", "kill-executor", "pause-executor", "lapse-lease"}
    assert chaos(tmp_path, "sqlite", "--faults", 6, "--only", *sorted(kinds))["kinds"].keys() == kinds


@pytest.mark.usefixtures("local_kafka")
def test_nothing_is_lost_or_repeated_on_three_brokers(tmp_path):
    kinds = {"kill-broker", "kill-executor", "pause-leader"}
    assert chaos(tmp_path, "kafka", "--faults", 3, "--only", *sorted(kinds))["kinds"].keys() == kinds
