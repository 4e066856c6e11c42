import json

from moorage_schemas import limits
from tests.simulating import event, job, node, queue, simulate, verify


def test_an_admission_gives_ranks_devices_a_leader_and_a_port():
    groups = [{"name": "head", "resources": {"cpu": 1}}, {"name": "worker", "count": 2, "resources": {"gpu": 2}}]
    (admit,) = simulate([node("n", address="host.example", cpu=1, gpu=4), job("j", groups=groups)]).of("admit")
    assert admit["start"] == [
        {"id": 1, "group": "head", "rank": 0, "node": "n"},
        {"id": 2, "group": "worker", "rank": 0, "node": "n", "devices": [0, 1]},
        {"id": 3, "group": "worker", "rank": 1, "node": "n", "devices": [2, 3]},
    ]
    assert (admit["counts"], admit["leader"]) == ({"head": 1, "worker": 2}, "host.example")
    assert admit["groups"]["worker"] == {"resources": {"gpu": 2}, "run": {}}


def test_a_device_is_given_again_only_once_its_task_has_ended():
    run = simulate([node("n", gpu=3), job("a", gpu=1, duration=5), job("b", gpu=1), job("c", 1, gpu=2)])
    assert run.of("admit", "c")[0]["start"][0]["devices"] == [0, 2]


def test_no_two_jobs_that_one_node_leads_share_a_port_and_a_step_is_bounded():
    run = simulate([node("n", cpu=1), *(job(f"j{number}") for number in range(limits.DECISIONS_PER_STEP + 500))])
    admits = run.of("admit")
    assert len({admit["port"] for admit in admits}) == limits.DECISIONS_PER_STEP + 500
    assert [admit["step"] for admit in admits] == [1] * limits.DECISIONS_PER_STEP + [2] * 500
    assert verify(run.journal)["ok"]


def test_pack_takes_the_tightest_node_and_spares_gpus():
    nodes = [node("gpus", cpu=4, gpu=8), node("roomy", cpu=64), node("tight", cpu=8), node("small", cpu=2)]
    assert simulate([*nodes, job("j", cpu=4)]).nodes("j") == ["tight"]


def test_the_constrained_group_is_placed_before_one_that_could_take_its_node():
    groups = [
        {"name": "any", "resources": {"cpu": 4}},
        {"name": "picky", "resources": {"cpu": 1}, "selector": {"ssd": True}},
    ]
    run = simulate([node("a", labels={"ssd": "true"}, cpu=4), node("b", cpu=4), job("j", groups=groups)])
    assert run.nodes("j") == ["b", "a"]


def test_a_group_that_finds_no_room_is_tried_first():
    groups = [
        {"name": "hardy", "resources": {"cpu": 4}, "tolerations": ["spot"]},
        {"name": "frail", "resources": {"cpu": 2}},
    ]
    run = simulate([node("plain", cpu=4), node("spot", taints=["spot"], cpu=5), job("j", groups=groups)])
    assert run.nodes("j") == ["spot", "plain"]


def test_a_node_that_shrinks_evicts_nobody_and_blocks_only_what_is_overdrawn():
    events = [node("n", cpu=4, gpu=2), job("big", cpu=4, duration=50), node("n", 10, cpu=2, gpu=2)]
    run = simulate([*events, job("cpu", cpu=1), job("gpu", gpu=1)])
    assert run.starts() == {"big": 0, "gpu": 10, "cpu": 50}
    assert run.of("stop") == []


def test_a_job_is_parked_until_a_node_declares_its_resource():
    events = [node("a", cpu=1), queue("default", limit={"x.io/fpga": 1})]
    events += [job(name, resources={"x.io/fpga": 1}, duration=5) for name in ("one", "two")]
    assert simulate([*events, node("b", 10, **{"x.io/fpga": 2})]).starts() == {"one": 10, "two": 15}


def test_a_cordon_outlives_a_lapsed_lease_but_not_a_removal():
    events = [node("n", cpu=1, lease=5), event("node.cordoned", node="n"), job("j", cpu=1), node("n", 10, cpu=1)]
    run = simulate([*events, event("node.removed", 20, node="n"), node("n", 30, cpu=1)])
    assert run.starts() == {"j": 30}


def test_a_held_job_starts_when_it_is_released_and_a_running_one_cannot_be_held():
    events = [node("n", cpu=1), job("j", held=True), event("job.updated", 7, job="j", held=False)]
    run = simulate([*events, event("job.updated", 8, job="j", held=True)])
    assert run.starts() == {"j": 7}
    assert [d["reason"] for d in run.of("reject")] == ["not_waiting"]


def test_the_largest_gang_fits_a_record_with_the_longest_node_names():
    names = [f"{number:05}".ljust(limits.NODE_NAME_BYTES, "n") for number in range(limits.TASKS_PER_JOB)]
    shape = {"count": limits.TASKS_PER_JOB, "resources": {"cpu": 1, "memory": "1Ti", "gpu": 8}, "time_limit": 10}
    events = [*(node(name, **shape["resources"]) for name in names), job("a", **shape), job("b", **shape)]
    run = simulate(events, until=0)
    assert len(run.of("admit")[0]["start"]) == len(run.of("reserve")[0]["nodes"]) == limits.TASKS_PER_JOB
    assert max(map(len, run.journal)) < limits.RECORD_BYTES - 64 * 1024
    assert json.loads(run.journal[0])["more"]


def test_assignments_list_what_should_run_and_what_is_stopping():
    events = [node("n", gpu=2), job("a", gpu=1, grace=9, run={"command": "x"}), job("b", gpu=1, stop_time=20)]
    run = simulate([*events, event("job.cancelled", 1, job="b"), event("node.sync_requested", 2, node="n")])
    (answer,) = run.of("assignments")
    assert answer["stopping"] == [2]
    assert answer["tasks"] == [
        {"id": 1, "group": "main", "rank": 0, "node": "n", "devices": [0], "job": "a", "uid": 1, "attempt": 1}
        | {"counts": {"main": 1}, "resources": {"gpu": 1}, "run": {"command": "x"}, "leader": "n", "grace": 9}
        | {"port": run.of("admit", "a")[0]["port"]}
    ]


def test_assignments_that_are_too_large_for_a_record_come_in_parts():
    events = [
        node("n", cpu=1),
        job("j", count=100, run={"x": "x" * 200_000}),
        event("node.sync_requested", 1, node="n"),
    ]
    run = simulate(events)
    parts = run.of("assignments")
    assert [part["more"] for part in parts] == [True, True, False]
    assert [task["id"] for part in parts for task in part["tasks"]] == list(range(1, 101))
    assert max(map(len, run.journal)) < limits.RECORD_BYTES - 64 * 1024


def test_groups_that_fit_only_when_split_evenly_start():
    groups = [
        {"name": "ps", "count": 2, "resources": {"cpu": 6}},
        {"name": "worker", "count": 4, "resources": {"cpu": 5}},
    ]
    assert simulate([node("a", cpu=16), node("b", cpu=16), job("j", groups=groups)]).nodes("j") == ["a", "b", *"aabb"]


def test_a_node_that_has_run_out_of_a_custom_resource_is_used_again_when_it_is_freed():
    jobs = [job(name, resources={"amd.com/gpu": 8}, duration=10 + n) for n, name in enumerate("xyz")]
    run = simulate([node("a", **{"amd.com/gpu": 8}), node("b", **{"amd.com/gpu": 8}), *jobs])
    assert (run.starts(), run.nodes("z")) == ({"x": 0, "y": 0, "z": 10}, ["a"])


def test_a_node_with_no_port_left_still_leads_a_job():
    def use_up_ports(simulation, step):
        simulation.decider.state.nodes["n"].ports.update(range(10_000, 65_536))

    assert simulate([node("n", cpu=1), job("j", 1)], after_step=use_up_ports).starts() == {"j": 1}
