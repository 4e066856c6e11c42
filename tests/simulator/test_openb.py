import csv
import json

import pytest

from moorage_engine import facts
from moorage_schemas import limits
from moorage_simulator.cluster import Nodes
from moorage_simulator.text import UnreadableInput
from tests.simulator.loading import duration_of, jobs_in, load, of_kind, tasks_of

NODES = "sn,cpu_milli,memory_mib,gpu,model\nplain,8000,1024,0,\nfast,4500,2048,2,T4\n"
HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time"


def pods(*rows):
    return "\n".join([HEADER, *rows])


def pod(name, gpus=1, milli=1000, models="", created=10, deleted=100, scheduled=30):
    return f"{name},1500,512,{gpus},{milli},{models},LS,Running,{created},{deleted},{scheduled}"


def test_a_node_has_its_model_as_a_label_and_as_its_flavor(tmp_path):
    nodes = of_kind(load(tmp_path, NODES + "Total,12500,3072,2,\n", nodes=[]), facts.NodeSet)
    assert [(node.node, node.resources, node.labels) for node in nodes] == [
        ("plain", {"cpu": 8000, "memory": 2**30 * 1000}, {}),
        ("fast", {"cpu": 4500, "memory": 2**31 * 1000, "gpu": 2000}, {"model": "T4"}),
    ]
    assert [node.flavor for node in nodes] == [None, "T4"]


def test_no_node_is_lost_for_a_model_that_cannot_be_a_flavor(tmp_path):
    *_, odd = of_kind(load(tmp_path, NODES + "odd,1000,1,1,Tesla V100 (32G)\n", nodes=[]), facts.NodeSet)
    assert (odd.flavor, odd.labels) == ("Tesla-V100-32G", {"model": "Tesla V100 (32G)"})
    many = load(tmp_path, NODES + "".join(f"n{n},1000,1,1,M{n}\n" for n in range(limits.FLAVORS)), nodes=[])
    assert [node.flavor for node in of_kind(many, facts.NodeSet)] == [None] * (limits.FLAVORS + 2)
    assert many.notes[0].endswith("its nodes get no flavor")


def test_on_nodes_with_flavors_but_no_label_a_pods_models_are_its_flavors(tmp_path):
    nodes = [Nodes(1, {"gpu": 1}, "t4"), Nodes(1, {"gpu": 1}, "p100")]
    workload = load(tmp_path, pods(pod("a", models="T4|A10"), pod("b", models="G2")), nodes=nodes)
    groups = [job.groups[0] for job in jobs_in(workload).values()]
    assert [(group.flavors, group.selector) for group in groups] == [(["t4"], {}), (None, {})]
    assert 'no node has the flavor "G2", so it is left out of the jobs of traces that ask for it: 1' in workload.notes


def test_a_pod_arrives_when_it_was_created_and_runs_as_long_as_it_did(tmp_path):
    rows = pod("a", models="T4|A10"), pod("b", scheduled=""), pod("c", deleted=""), pod("d", deleted=30)
    workload = load(tmp_path, pods(*rows), NODES, nodes=[])
    (job,) = jobs_in(workload).values()
    assert (job.time, duration_of(job), job.groups[0].selector) == (10_000, 70, {"model": ["A10", "T4"]})
    assert tasks_of(job) == [(1, {"cpu": 1.5, "memory": 2**29, "gpu": 1})]
    assert workload.skipped == {"never_ran": 1, "not_ended": 1, "no_run_time": 1}


def test_a_part_of_a_gpu_stays_a_part(tmp_path):
    workload = load(tmp_path, pods(pod("part", milli=250), pod("whole"), pod("none", gpus=0, milli=0)))
    assert [tasks_of(job)[0][1].get("gpu") for job in jobs_in(workload).values()] == [0.25, 1, None]
    assert workload.notes == []


def test_what_no_node_describes_is_left_out_unless_it_is_all_that_a_pod_asks_for(tmp_path):
    workload = load(tmp_path, pods(pod("a", models="T4"), pod("b", gpus=0)), nodes=[Nodes(1, {"gpu": 1})])
    first, second = jobs_in(workload).values()
    assert (tasks_of(first), first.groups[0].selector) == ([(1, {"gpu": 1})], {})
    assert tasks_of(second) == [(1, {"cpu": 1.5, "memory": 2**29})]
    assert 'no node has the label "model", so it is left out of the jobs of traces that ask for it: 1' in workload.notes
    assert "no node has cpu, so the jobs that ask for it can never start: 1" in workload.notes


def test_pods_without_times_all_arrive_at_once_and_stay(tmp_path):
    workload = load(tmp_path, "name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1000,1,2,1000")
    job = jobs_in(workload)["a"]
    assert (job.time, duration_of(job)) == (0, None)
    assert workload.notes[1].endswith("no pod ends")


@pytest.mark.parametrize(("row", "message"), [("odd,1000,1,0.5,T4", "gpu is"), ("odd,,1,1,T4", "cpu_milli or")])
def test_no_row_of_a_list_of_nodes_is_skipped(tmp_path, row, message):
    with pytest.raises(UnreadableInput, match=f"trace0:4: {message}"):
        load(tmp_path, NODES + row)


def test_real_pods_run_only_on_the_models_that_they_allow(embedded, test_data):
    files = [test_data / "openb" / f"openb_{name}.csv" for name in ("pod_list_gpuspec33", "node_list_all_node")]
    summary = embedded.json("simulate", files[0], "--nodes", files[1], "--decisions", "out", "--json")
    rows, nodes = (list(csv.DictReader(path.read_text().splitlines())) for path in files)
    allowed = {row["name"]: row["gpu_spec"].split("|") for row in rows if row["gpu_spec"] and row["scheduled_time"]}
    model = {node["sn"]: node["model"] for node in nodes}
    decisions = map(json.loads, (embedded.folder / "out").read_text().splitlines())
    placed = {d["job"]: model[d["start"][0]["node"]] for d in decisions if d["type"] == "admit" and d["job"] in allowed}
    assert all(found in allowed[name] for name, found in placed.items())
    assert len(placed) + summary["could_never_start"] == len(allowed)
    assert summary["skipped"] == {"never_ran": sum(row["pod_phase"] == "Pending" for row in rows)}
    assert summary["finished"] + summary["could_never_start"] + summary["skipped"]["never_ran"] == 8152
