"""Each of the five behaviours, broken in the engine's source, fails a scenario. So the scenarios do guard them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import moorage_engine

ROOT = Path(__file__).parents[2]

# The file, what it says, what it says instead, and the scenario that must notice.
BREAKS = {
    "growth never happens": ("passes.py", "and index.eager:", "and False:", "resize/grows-when-its-neighbour-finishes"),
    "growth goes before a new job": (
        "passes.py",
        "spent = _next_with_a_required_node(index, draft, budget) if index.pinned else 0",
        "index.backlogs, kept = {}, index.backlogs; spent = grow(index, draft, 9); index.backlogs = kept; "
        "draft.settle()",
        "resize/new-job-wins-the-race-for-freed-room",
    ),
    "growth overcommits": ("growth.py", ", 0) - taken", ", 0)", "resize/equal-jobs-grow-in-turn"),
    "partial admission is charged in full": (
        "apply/tasks.py",
        "ledger.charge(holding, total)",
        "ledger.charge(holding, sign * tasks[0].job.shape.full.ask.vector)",
        "partial/usage-is-the-admitted-size",
    ),
    "victims are chosen for the full size": (
        "making_room.py",
        "found = largest(shape, fits_now, self._at)",
        "found = self._at(shape.full)",
        "partial/evicts-and-is-still-admitted-in-part",
    ),
    "a gang is evicted in part": (
        "evicting.py",
        "stop=stops(tasks),",
        "stop=stops(tasks[:1]),",
        "preempt/one-whole-gang-goes-not-a-task-of-each",
    ),
    "a gang evicts though it will not fit": (
        "clearing.py",
        "return not self._wanted",
        "return bool([trial.take(victim) for victims in seen.values() for victim in victims if not trial.has(victim)])",
        "preempt/nobody-is-evicted-in-vain",
    ),
    "reclaim goes beyond the quota": (
        "accounting.py",
        "self.claimed += vector\n        self.committed += vector",
        "self.claimed += vector",
        "reclaim/room-being-cleared-counts-against-the-quota",
    ),
    "reclaim looks at resources outside the quota": (
        "apply/queues.py",
        "queue.owed = lanes.limit(queue.quota)",
        "queue.owed = lanes.known(queue.quota)",
        "reclaim/only-resources-in-the-quota-decide",
    ),
    "a stopping victim counts twice": (
        "outlook.py",
        "return room - ledger.claimed",
        "return room",
        "preempt/stopping-victim-is-counted-once",
    ),
    "a required node stays open to others": (
        "apply/reservations.py",
        "node.required_by += job.required_node is not None",
        "pass",
        "required-node/nothing-else-starts-on-the-reserved-node",
    ),
    "jobs that require a node overtake each other": (
        "binding.py",
        "return holder.required_node is not None and order_of(holder) < order_of(job)",
        "return False",
        "required-node/several-jobs-reserve-one-node-together",
    ),
}

CHECK = """
import pathlib, sys, moorage_engine
from tests.engine.test_scenarios import check
print(moorage_engine.__file__)
check(pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize("name", BREAKS)
def test_a_scenario_fails(name, tmp_path):
    file, right, wrong, scenario = BREAKS[name]
    engine = shutil.copytree(Path(moorage_engine.__file__).parent, tmp_path / "moorage_engine")
    source = (engine / file).read_text()
    assert source.count(right) == 1, "the engine has changed; break it in another way"
    (engine / file).write_text(source.replace(right, wrong))
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = [sys.executable, "-c", CHECK, ROOT / "tests" / "scenarios" / f"{scenario}.yaml"]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.stdout.startswith(str(engine))
    *_, place, _, last = [line for line in done.stderr.splitlines() if "^" not in line] or ["", "", ""]
    assert last.startswith("AssertionError"), done.stderr
    assert "test_scenarios.py" in place, done.stderr
