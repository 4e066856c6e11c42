"""Flavors, topology, placement and bad devices, on nodes that no executor serves."""

import pytest

from tests.running import Site
from tests.simulating import node


@pytest.fixture(scope="module")
def racks(tmp_path_factory):
    """A scheduler that the tests share. Each adds nodes of its own."""
    folder = tmp_path_factory.mktemp("racks")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        site.scheduler()
        yield site


def add_nodes(site, prefix, *places):
    """Each has 2 GPUs, and the label that keeps a test's jobs to its own nodes. Returns the options for that."""
    for number, (flavor, zone) in enumerate(places):
        labels = {"test": prefix, "zone": zone, "rack": "1"}
        site.client.send(node(f"{prefix}{number}", labels=labels, cpu=8, gpu=2) | {"flavor": flavor})
    return "--selector", f"test={prefix}"


def nodes_of(site, *options):
    """Where the job starts at once, if it does."""
    name = site.run("submit", *options, "true").stdout.strip()
    return sorted(task.node for admit in site.decisions(name, "admit") for task in admit.start)


def test_a_job_gets_its_best_flavor_that_its_queue_allows(racks):
    own = add_nodes(racks, "f", ("a100", "x"), ("h100", "x"), ("t4", "x"))
    racks.run("queue", "set", "lab", "--quota", "gpu@a100=2,gpu@h100=1", "--limit", "gpu@h100=1")
    racks.run("queue", "set", "lab", "--quota", "gpu@a100=none", "--weight", 2)
    (lab,) = (row for row in racks.json("queues", "--json") if row["queue"] == "lab")
    assert (lab["quota"], lab["limit"]) == ({"gpu@h100": 1}, {"gpu@h100": 1})
    options = *own, "--queue", "lab", "--gpu", 1, "--flavor", "h100", "--flavor", "t4,a100"
    assert [nodes_of(racks, *options) for _ in range(2)] == [["f1"], ["f2"]]


def test_levels_tell_racks_of_one_name_apart_and_only_a_required_topology_keeps_a_job_waiting(racks):
    gang = *add_nodes(racks, "t", (None, "x"), (None, "y")), "--count", 2, "--gpu", 2
    racks.run("policy", "set", "--topology-levels", "zone,rack")
    required = racks.run("submit", *gang, "--required-topology", "rack", "true").stdout.strip()
    assert racks.decisions(required, "admit") == []
    racks.run("policy", "set", "--topology-levels", "none")
    assert racks.await_decision(required, "admit").domain == {"rack": "1"}

    gang = *add_nodes(racks, "p", (None, "x"), (None, "y"), (None, "y"), (None, "z")), "--count", 2, "--gpu", 2
    assert [nodes_of(racks, *gang, "--preferred-topology", "zone") for _ in range(2)] == [["p1", "p2"], ["p0", "p3"]]


@pytest.mark.parametrize(("placement", "nodes"), [("spread", 2), ("pack", 1)])
def test_policy_set_changes_the_placement(racks, placement, nodes):
    own = add_nodes(racks, placement, (None, "x"), (None, "x"))
    racks.run("policy", "set", "--placement", placement)
    assert len(set(nodes_of(racks, *own, "--count", 2, "--gpu", 1))) == nodes


def test_the_client_submits_parts_of_a_gpu_with_flavors_and_a_topology(racks):
    add_nodes(racks, "c", ("l4", "x"), ("l40", "y"))
    wishes = {"flavors": ["l40", "l4"], "topology": {"required": "zone"}}
    admit = racks.await_decision(racks.client.submit("true", resources={"gpu": 0.5}, count=2, **wishes).job, "admit")
    assert [(task.node, task.devices) for task in admit.start] == [("c1", [0]), ("c1", [0])]
    assert admit.domain == {"zone": "y"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("submit --required-topology a --preferred-topology b true", 2, "not both"),
        ("submit --flavor a100, true", 2, "--flavor: a value is empty"),
        ("submit --resources gpu@a100=1 true", 1, "a job has flavors"),
        ("queue set odd --quota gpu@=1", 1, "quota"),
        ("policy set --placement tight", 1, "'pack' or 'spread'"),
        ("policy set --topology-levels rack,rack", 1, "named twice"),
        ("node mark-bad b0 2", 1, "no GPU 2; its GPUs are numbered 0 to 1"),
        ("node mark-bad b0 all", 2, '"all" is not the index of a GPU'),
        ("node mark-good b9 0", 1, 'no node named "b9"'),
    ],
)
def test_bad_input_is_refused_with_its_cause(racks, arguments, status, cause):
    add_nodes(racks, "b", (None, "x"))
    assert cause in racks.run(*arguments.split(), status=status).stderr


def test_marks_that_no_scheduler_has_taken_yet_add_up(embedded):
    embedded.append(node("n", cpu=1, gpu=3))
    for device in 0, 1:
        embedded.run("node", "mark-bad", "n", device, "--timeout", 0.1, status=3)
    embedded.scheduler()
    embedded.client.send({"type": "node.sync_requested", "node": "n"})
    job = embedded.client.submit("true", resources={"gpu": 1})
    assert embedded.await_decision(job.job, "admit").start[0].devices == [2]
