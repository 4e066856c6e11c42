"""The benchmark at a small size, for its outcomes alone."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from moorage_engine import passes
from tests.running import ROOT, isolated_environment
from tools.bench.speed import adverse, peers
from tools.bench.speed.driving import WrongOutcome
from tools.bench.speed.rows import Row, table_of


def test_every_workload_has_its_outcome(kafka_address, tmp_path):
    peer = tmp_path / "peer"
    peer.write_text("#!/bin/sh\necho 2\n")
    peer.chmod(0o700)
    options = "--scale", "0.02", "--rounds", "1", "--peer", peer, "--kafka", kafka_address, "--out", tmp_path
    command = sys.executable, "-m", "tools.bench.speed", *options
    done = subprocess.run(command, cwd=ROOT, env=isolated_environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = {row["name"]: row for row in json.loads((tmp_path / "results.json").read_text())["rows"]}
    assert {rows[name]["theirs"] for name in peers.WORKLOADS} == {2000}
    assert all(f"| {name} |" in done.stdout for name in rows)
    assert len(ElementTree.parse(tmp_path / "growth.svg").findall("{*}polyline")) == 8


@pytest.mark.parametrize("name", [name for name in peers.WORKLOADS if name != "hopeless reclaim"])
def test_an_engine_that_does_less_is_caught(name, monkeypatch):
    monkeypatch.setattr(passes, "_in_queue_order", lambda *_: 0)
    with pytest.raises(WrongOutcome):
        peers.WORKLOADS[name].run(0.02)


@pytest.mark.parametrize("name", adverse.WORKLOADS)
def test_so_is_one_that_does_less_where_its_indexes_are_defeated(name, monkeypatch):
    monkeypatch.setattr(passes, "_in_queue_order", lambda *_: 0)
    with pytest.raises(WrongOutcome):
        adverse.WORKLOADS[name][0](40)


def test_a_goal_is_judged_by_the_ratio_and_not_without_its_baseline():
    rows = [
        Row("faster", 100, "ms", "peer", 300, at_least=2, is_speed=True),
        Row("slower", 3, "s", "peer", 2, at_most=1),
        Row("alone", 0.4, "s", at_most=0.5),
        Row("unknown", 5, "ms", "peer", at_least=2),
    ]
    assert table_of(rows).splitlines()[2:] == [
        "| faster | 100 ms | peer: 300 ms | 3 | ≥ 2 | yes |",
        "| slower | 3 s | peer: 2 s | 1.5 | ≤ 1 | **no** |",
        "| alone | 0.4 s |  |  | ≤ 0.5 | yes |",
        "| unknown | 5 ms | peer |  | ≥ 2 |  |",
    ]
