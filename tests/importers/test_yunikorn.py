"""YuniKorn's rules of preemption: only a queue below its guarantee preempts, and it takes none below its own."""

import json

import pytest

from moorage_importers import Unimportable
from tests.importers.importing import an_object, imported, many
from tests.simulating import node

NODE = node("n", cpu=12)


def configuration(*queues, **partition):
    return {"partitions": [{"name": "default", "queues": list(queues)} | partition]}


def queue(name, guaranteed=None, most=None, **more):
    resources = {key: {"vcore": cpus} for key, cpus in (("guaranteed", guaranteed), ("max", most)) if cpus is not None}
    return {"name": name, "resources": resources} | more


def contended(setup):
    return setup.running(NODE, *many("root.a", 12), *many("root.b", 12, time=1))


def test_a_queue_borrows_up_to_its_max_and_gives_back_what_another_is_guaranteed():
    setup = imported(configuration(queue("root", queues=[queue("A", 5, 10), queue("b", "5000m")])))
    assert setup.running(NODE, *many("root.a", 12)) == {"root.a": 10}
    assert contended(setup) == {"root.a": 7, "root.b": 5}


def test_no_queue_is_taken_below_its_guarantee():
    assert contended(imported(configuration(queue("a", 9), queue("b", 6)))) == {"root.a": 9, "root.b": 3}


def test_preemption_can_be_turned_off_for_a_partition_or_its_victims():
    off = configuration(queue("a", 5), queue("b", 5), preemption={"enabled": False})
    safe = configuration(queue("a", 5, properties={"preemption.policy": "disabled"}), queue("b", 5))
    assert contended(imported(off)) == contended(imported(safe)) == {"root.a": 12}


def test_a_zero_in_a_max_forbids_unless_it_has_only_zeros():
    """As `setResources` in YuniKorn's queue.go has it."""
    mixed = {"name": "b", "resources": {"max": {"vcore": 0, "memory": "1Gi"}}}
    setup = imported(configuration(queue("a", most=0), mixed))
    assert setup.running(NODE, *many("root.a", 1), *many("root.b", 1)) == {"root.a": 1}


def test_access_adds_up_from_the_root_and_a_limit_on_everybody_is_a_user_limit():
    everybody = [{"limit": "x", "users": ["*"], "maxresources": {"vcore": 2}, "maxapplications": 3}]
    leaves = [queue("a", submitacl="ann,bob"), queue("b", submitacl="*"), queue("c", submitacl="cid staff")]
    setup = imported(configuration(queue("root", adminacl="boss", queues=leaves), limits=everybody))
    assert [setup.queues[f"root.{name}"].get("users") for name in "abc"] == [["boss", "ann", "bob"], None, None]
    assert setup.queues["root"]["user_limit"] == {"cpu": 2}
    assert setup.says("queue root.c: groups in an ACL (staff)")
    assert setup.says("partition default: limits[0].maxapplications has no equivalent")


def test_a_partition_is_chosen_in_a_config_map():
    partitions = {"partitions": [{"name": name, "queues": [queue(f"of-{name}")]} for name in ("gpu", "default")]}
    config_map = an_object("v1", "ConfigMap", "c") | {"data": {"queues.yaml": json.dumps(partitions), "log.level": "x"}}
    setup = imported(config_map)
    assert list(setup.queues) == ["root", "root.of-default"]
    assert setup.says("partition gpu: it is left out (of-gpu)")
    assert setup.says("data.log.level")
    assert list(imported(config_map, partition="GPU").queues) == ["root", "root.of-gpu"]
    with pytest.raises(Unimportable, match='no partition "cpu", but only: gpu, default'):
        imported(config_map, partition="cpu")
