import gzip
import json
import subprocess
import sys
from collections import Counter

import pytest

from moorage_engine import facts
from moorage_simulator.cluster import Nodes
from moorage_simulator.text import UnreadableInput
from moorage_simulator.workload import Options, load_workload
from tests.running import ROOT
from tests.simulator.loading import duration_of, jobs_in, load, of_kind, tasks_of

HEADER = "timestamp,duration,num_gpus,gpu_time,cluster"
TENANTS = "vc,node num\nsight,1\nsound,2\n"
NOON = 1_615_809_600_000  # of 15 March 2021


def trace(*rows):
    return "\n".join([HEADER, *rows])


def row(gpus=1, tenant="sight", time="2021-03-15 12:00:00", duration="60.0"):
    return f"{time},{duration},{gpus},0.0,{tenant}"


def queues_in(workload):
    return {queue.queue: (queue.quota, queue.limit) for queue in of_kind(workload, facts.QueueSet)}


def test_jobs_are_named_by_row_sorted_by_time_and_unusable_rows_are_counted(tmp_path):
    rows = row(time="2021-03-15 12:00:01", duration="1.5"), row(tenant="sound"), row(0), row(duration=0), row(time="")
    workload = load(tmp_path, trace(*rows, row("many")))
    jobs = [(job.job, job.time, job.queue, duration_of(job)) for job in jobs_in(workload).values()]
    assert jobs == [("2", NOON, "sound", 60), ("1", NOON + 1000, "sight", 1.5)]
    assert workload.skipped == {"no_width": 1, "no_run_time": 1, "no_submit_time": 1, "malformed": 1}
    assert 'trace0:7: num_gpus is "many"' in workload.notes[0]


@pytest.mark.parametrize(
    ("nodes", "gpus", "tasks"),
    [([(4, 8)], 8, 1), ([(4, 8)], 12, 2), ([(4, 8)], 24, 3), ([(8, 4)], 8, 2), ([(1, 16), (4, 8)], 32, 4)],
)
def test_a_large_job_is_a_gang_of_the_fewest_equal_tasks_that_fit(tmp_path, nodes, gpus, tasks):
    workload = load(tmp_path, trace(row(gpus)), nodes=[Nodes(number, {"gpu": size}) for number, size in nodes])
    job = jobs_in(workload)["1"]
    assert (tasks_of(job), job.groups[0].min_count) == ([(tasks, {"gpu": gpus / tasks})], tasks)


def test_only_jobs_of_several_gpus_are_made_elastic(tmp_path):
    one, twelve = jobs_in(load(tmp_path, trace(row(1), row(12)), elastic=True)).values()
    assert (one.elastic, twelve.elastic) == (False, True)
    assert (tasks_of(twelve), twelve.groups[0].min_count) == ([(12, {"gpu": 1})], 1)


def test_the_list_of_tenants_is_a_cluster_and_its_quotas(tmp_path):
    workload = load(tmp_path, trace(row()), TENANTS, nodes=[])
    assert [node.resources for node in of_kind(workload, facts.NodeSet)] == [{"gpu": 8000}] * 3
    assert queues_in(workload) == {"sight": ({"gpu": 8000}, {}), "sound": ({"gpu": 16_000}, {})}
    assert workload.notes == []


def test_quotas_are_scaled_to_the_nodes_and_without_borrowing_are_limits(tmp_path):
    workload = load(tmp_path, trace(row(tenant="smell")), TENANTS, nodes=[Nodes(2, {"gpu": 4})], borrowing=False)
    expected = {"sight": 3000, "sound": 5000, "smell": 0}
    assert queues_in(workload) == {name: ({"gpu": gpus}, {"gpu": gpus}) for name, gpus in expected.items()}
    assert "from 24 GPUs to the 8" in workload.notes[0]
    assert workload.notes[1].endswith("no quota: smell")


def test_a_file_of_events_replaces_a_tenants_queue_wherever_it_stands(tmp_path):
    workload = load(tmp_path, '{"type": "queue.set", "queue": "sight", "quota": {"gpu": 1}}', trace(row()), TENANTS)
    assert queues_in(workload)["sight"] == ({"gpu": 1000}, {})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOur jobs\r\n\r\nCluster;Num GPUs;Duration;TIMESTAMP;\r\n;;;;\r\nsight;2;60,5;15.03.2021 12:00;\r\n",
        'timestamp\tduration\tnum_gpus\tcluster\n"3/15/2021 12:00:00 PM"\t60.5\t2.0\t sight \n',
        trace(row(2, time="15/03/2021 12:00", duration=60.5), HEADER),
        trace(row(2, time="2021-03-15T14:00:00+02:00", duration=60.5)),
        trace(row(2, time=NOON // 1000, duration=60.5)),
    ],
)
def test_a_trace_that_went_through_a_spreadsheet_reads_the_same(tmp_path, text):
    workload = load(tmp_path, text)
    (job,) = jobs_in(workload).values()
    assert (job.time, job.queue, tasks_of(job), duration_of(job)) == (NOON, "sight", [(1, {"gpu": 2})], 60.5)
    assert not workload.skipped


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (trace(row(time="03/04/2021 12:00")), "trace0:2: .* the day cannot be told from the month"),
        (trace(row(time="44270.5")), "trace0:2: timestamp is"),
        (trace(row(duration='"1,500"')), "trace0:2: duration .* without separators"),
        (trace(row(duration="1.500")).replace(",", ";"), "trace0:2: .* could mark thousands"),
        (trace(row(duration=0)), "no row can be run: 1 no_run_time"),
        (trace(), "holds no jobs"),
        (TENANTS + "sight,4", "trace0:4: .* listed twice"),
        ("vc,node num\nsight,0", "no tenant has a node"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UnreadableInput, match=message):
        load(tmp_path, text)


def test_the_real_trace_has_the_jobs_and_tenants_that_are_published(test_data):
    paths = [str(test_data / "philly" / name) for name in ("philly.csv.gz", "philly_vc.csv")]
    workload = load_workload(paths, Options(nodes=[Nodes(80, {"gpu": 8})]))
    jobs = jobs_in(workload).values()
    assert (len(jobs), len({job.queue for job in jobs}), workload.skipped) == (82_247, 15, {})
    quotas = [quota["gpu"] for quota, _ in queues_in(workload).values()]
    assert (sum(quotas), sum(map(bool, quotas))) == (640_000, 11)
    assert "from 2,816 GPUs" in workload.notes[0]
    gpu_time = Counter()
    with gzip.open(paths[0], "rt") as file:
        for *_, seconds, tenant in (line.strip().split(",") for line in list(file)[1:] if line.strip()):
            gpu_time[tenant] += float(seconds)
    for job in jobs:
        ((count, task),) = tasks_of(job)
        assert task["gpu"] <= 8
        gpu_time[job.queue] -= count * task["gpu"] * duration_of(job)
    assert set(gpu_time.values()) == {0}


def test_a_job_larger_than_its_fixed_partition_could_never_start(embedded):
    (embedded.folder / "jobs").write_text(trace(row(8), row(16), row(16, "sound")))
    (embedded.folder / "tenants").write_text(TENANTS)
    summary = json.loads(embedded.run("simulate", "jobs", "tenants", "--no-borrowing", "--json").stdout)
    assert (summary["finished"], summary["never_started"]) == (2, {"exceeds_limit": 1})
    assert [queue["could_never_start"] for queue in summary["queues"].values()] == [1, 0]


def test_the_benchmark_prints_a_column_for_each_setting(tmp_path):
    (tmp_path / "philly.csv.gz").write_bytes(gzip.compress(trace(row(16)).encode()))
    (tmp_path / "philly_vc.csv").write_text(TENANTS)
    command = [sys.executable, ROOT / "tools" / "bench" / "philly.py", tmp_path, "--nodes", "3xgpu=8"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| Jobs that could never start | 1 | 0 | 0 |" in table
    assert "| GPU utilization | 0.0% | 66.7% | 66.7% |" in table
