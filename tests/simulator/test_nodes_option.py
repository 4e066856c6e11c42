"""`--nodes` with a flavor and labels."""

import json

import pytest

from tests.replay.replaying import write_events
from tests.simulating import job


def test_made_up_nodes_have_their_flavor_and_labels(embedded):
    gang = job("gang", gpu=2, count=2, duration=10, flavors=["t4"], topology={"required": "rack"})
    kinds = "2xgpu=2,flavor:a100,label:rack=1", "gpu=2,flavor:t4,label:rack=2", "2xgpu=2, flavor:t4, label:rack=3"
    arguments = [write_events(embedded.folder / "jobs", [gang]), *(f"--nodes={kind}" for kind in kinds)]
    printed = embedded.run("simulate", *arguments, "--decisions", "out").stdout
    admit = json.loads((embedded.folder / "out").read_text().splitlines()[0])
    assert sorted(task["node"] for task in admit["start"]) == ["node-4", "node-5"]
    assert printed.endswith("Utilization of a100: gpu=0.0%\nUtilization of t4: gpu=66.7%\n")


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("2xlabel:a=b", "names no resource"),
        ("gpu=1,flavor:a b", "flavor"),
        ("gpu=1,flavor:a,flavor:b", "two flavors"),
        ("gpu=1,flavor=t4", "write flavor:t4"),
        ("gpu=1,label:=1", "labels"),
    ],
)
def test_a_bad_kind_of_node_is_wrong_usage(embedded, kind, cause):
    jobs = write_events(embedded.folder / "jobs", [job("j", gpu=1)])
    error = embedded.run("simulate", jobs, "--nodes", kind, status=2).stderr
    assert (error.startswith("moorage: --nodes: "), cause in error) == (True, True), error
