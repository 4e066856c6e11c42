"""The files of tests/scenarios, whose README gives their format."""

from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.simulating import simulate, verify

FOLDER = Path(__file__).parents[1] / "scenarios"


def observed(run, expected):
    jobs = run.state.jobs
    running = {
        name: [task for task in job.attempt.tasks.values() if not task.leaving]
        for name, job in jobs.items()
        if job.phase in ("starting", "running")
    }
    reserved = {}
    for decision in run.decisions:
        if decision["type"] == "reserve":
            reserved[decision["job"]] = decision
        elif decision["type"] in ("admit", "unreserve", "finish"):
            reserved.pop(decision["job"], None)
    return {
        "at": expected["at"],
        "running": {
            name: dict(Counter(task.group.name for task in tasks))
            if isinstance(expected.get("running", {}).get(name), dict)
            else len(tasks)
            for name, tasks in running.items()
        },
        "nodes": {name: sorted({task.node.name for task in running[name]}) for name in expected.get("nodes", ())},
        "same": {
            name: label if len({task.node.spec.labels.get(label) for task in running[name]}) == 1 else None
            for name, label in expected.get("same", {}).items()
        },
        "devices": {
            name: sorted(device for task in running[name] for device in task.devices)
            for name in expected.get("devices", ())
        },
        "reserved": {
            name: "any" if expected.get("reserved", {}).get(name) == "any" else sorted(decision["nodes"])
            for name, decision in reserved.items()
        },
        "start_by": {name: reserved[name]["start_by"] for name in expected.get("start_by", ())},
        "finished": {decision["job"]: decision["outcome"] for decision in run.of("finish")},
    }


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_scenario(path):
    check(path)


def check(path):
    scenario = YAML(typ="safe").load(path)
    assert scenario.keys() <= {"about", "events", "expect", "rejected", "preempted", "shrunk"}
    for expected in scenario["expect"]:
        run = simulate(scenario["events"], until=expected["at"])
        seen = observed(run, expected)
        assert {key: seen[key] for key in expected} == expected
    assert len(run.of("reject")) == scenario.get("rejected", 0)
    assert sorted(decision["job"] for decision in run.of("preempt")) == sorted(scenario.get("preempted", []))
    assert {decision["job"] for decision in run.of("resize") if "stop" in decision} == set(scenario.get("shrunk", []))
    assert verify(run.journal)["first_difference"] is None
