"""Parts of a GPU, bad devices, flavors and topology in events, and the limits on them."""

import pytest

from moorage_engine import facts
from moorage_schemas import limits
from tests.schemas.test_intake import NODE, POLICY, QUEUE, submission, take
from tests.simulating import job, node, queue, simulate


def names(number):
    return [f"f{each}" for each in range(number)]


@pytest.mark.parametrize(
    ("event", "field", "given", "journaled"),
    [
        (submission(), "topology", {"required": "rack"}, facts.Topology(required="rack")),
        (submission(), "topology", {"preferred": "rack", "required": None}, facts.Topology(preferred="rack")),
        (NODE, "flavor", "a100", "a100"),
        (NODE, "flavor", 4090, "4090"),
        (NODE, "bad_devices", [0, 3], [0, 3]),
        (NODE, "bad_devices", [], []),
        (NODE, "bad_devices", None, None),
        *((QUEUE, field, {"gpu@a100": 0.5}, {"gpu@a100": 500}) for field in ("quota", "limit", "user_limit")),
        (QUEUE | {"quota": {"gpu@a100": 2}}, "keep", {"gpu@a100": 1}, {"gpu@a100": 1000}),
        (POLICY, "topology_levels", ["zone", "rack"], ["zone", "rack"]),
        (POLICY, "topology_levels", [], []),
        (POLICY, "placement", "spread", "spread"),
    ],
)
def test_a_field_about_hardware_reaches_the_engine(event, field, given, journaled):
    assert getattr(take(event | {field: given}), field) == journaled


def test_a_group_keeps_its_part_of_a_gpu_and_the_order_of_its_flavors():
    groups = [{"name": "a", "resources": {"gpu": "250m"}, "flavors": ["t4", "a10"]}, {"name": "b", "flavors": "t4"}]
    taken = take(submission(groups=groups)).groups
    assert [(group.resources, group.flavors) for group in taken] == [({"gpu": 250}, ["t4", "a10"]), ({}, ["t4"])]


def test_an_empty_value_asks_for_nothing():
    assert take(submission(topology={}, flavors=[])) == take(submission())
    groups = [{"name": "g"}]
    assert take(submission(groups=groups, flavors=[])) == take(submission(groups=groups))


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (submission(resources={"gpu": 1.5}), "whole number of devices, or a part of one"),
        (submission(resources={"gpu@a100": 1}), "a job has flavors"),
        (submission(flavors=["a100", "a100"]), '"a100" is named twice'),
        (submission(flavors=["a 100"]), "flavors[0]"),
        (submission(flavors=["a100"], groups=[{"name": "g"}]), '"flavors" stands beside "groups"'),
        (submission(topology={"required": "zone", "preferred": "rack"}), "not both"),
        (submission(topology="rack"), "topology"),
        (NODE | {"resources": {"gpu": 0.5}}, "whole number of devices"),
        (NODE | {"resources": {"gpu@a100": 1}}, "a node a flavor"),
        (NODE | {"flavor": ""}, "flavor"),
        (NODE | {"bad_devices": [-1]}, "bad_devices[0]"),
        (NODE | {"bad_devices": [True]}, "bad_devices[0]"),
        *((QUEUE | {"quota": {name: 1}}, "quota") for name in ("gpu@", "@a100", "gpu@a@b")),
        (POLICY | {"topology_levels": ["rack", "rack"]}, '"rack" is named twice'),
        (POLICY | {"placement": "tight"}, "'pack' or 'spread'"),
    ],
)
def test_a_bad_value_is_rejected_with_its_cause(event, cause):
    rejection = take(event)
    assert (rejection.reason, cause in rejection.message) == ("invalid_value", True), rejection


def test_a_misspelt_kind_of_topology_gets_a_hint():
    assert 'did you mean "preferred"?' in take(submission(topology={"prefered": "rack"})).message


@pytest.mark.parametrize(
    ("limit", "event_of"),
    [
        (limits.FLAVOR_NAME_BYTES, lambda size: NODE | {"flavor": "f" * size}),
        (limits.FLAVOR_NAME_BYTES, lambda size: submission(flavors=["f" * size])),
        (limits.FLAVOR_NAME_BYTES, lambda size: QUEUE | {"limit": {"gpu@" + "f" * size: 1}}),
        (limits.FLAVORS, lambda size: submission(flavors=names(size))),
        (limits.TOPOLOGY_LEVELS, lambda size: POLICY | {"topology_levels": names(size)}),
        (limits.GPUS_PER_NODE, lambda size: NODE | {"bad_devices": [size - 1]}),
    ],
)
def test_an_event_may_reach_a_limit_but_not_pass_it(limit, event_of):
    assert not isinstance(take(event_of(limit)), facts.Reject)
    assert take(event_of(limit + 1)).reason == "invalid_value"


def test_a_cluster_takes_only_so_many_flavors_but_more_nodes_of_those():
    nodes = [node(name, gpu=1) | {"flavor": name} for name in names(limits.FLAVORS + 1)]
    run = simulate([*nodes, node("known", gpu=1) | {"flavor": "f0"}])
    (rejection,) = run.of("reject")
    assert (rejection["source"]["line"], "flavors" in rejection["message"]) == (limits.FLAVORS + 1, True)
    assert "known" in run.state.nodes


def test_queues_name_only_so_many_resources_on_a_flavor():
    queues = [queue(name, limit={f"gpu@{name}": 1}) for name in names(limits.FLAVORED_NAMES + 1)]
    run = simulate([*queues, queue("known", quota={"gpu@f0": 1})])
    (rejection,) = run.of("reject")
    assert (rejection["source"]["line"], "on a flavor" in rejection["message"]) == (limits.FLAVORED_NAMES + 1, True)
    assert "known" in run.state.queues


def test_a_job_with_more_choices_than_are_tried_still_finds_its_last_flavor_for_all_groups():
    groups = [{"name": name, "resources": {"gpu": 1}, "flavors": ["a", "b"]} for name in names(10)]
    assert 2 ** len(groups) > limits.FLAVOR_CHOICES
    nodes = node("a", cpu=1) | {"flavor": "a"}, node("b", gpu=10) | {"flavor": "b"}
    assert simulate([*nodes, job("j", groups=groups)]).nodes("j") == ["b"] * 10
