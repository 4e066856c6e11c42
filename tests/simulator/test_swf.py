import csv
import gzip
import json

import pytest

from moorage_simulator.cluster import Nodes
from moorage_simulator.text import UnreadableInput
from moorage_simulator.workload import Options, load_workload


def row(number, submitted=0, run=50, allocated=2, requested=2, estimate=100, separator=" "):
    return separator.join(
        map(str, [number, submitted, 0, run, allocated, -1, -1, requested, estimate, -1, 1, 7] + [-1] * 6)
    )


def load(tmp_path, text):
    path = tmp_path / "trace"
    path.write_text(text, newline="")
    return load_workload([str(path)])


def jobs_in(workload):
    return {
        job.job: (time, job.groups[0].resources["cpu"], job.time_limit, json.loads(job.groups[0].run)["duration"])
        for time, job, _ in workload.inputs[1:]
    }


def test_jobs_are_cut_at_their_estimate_and_unusable_rows_are_counted(tmp_path):
    rows = [row(1), row(2, 5, run=500), row(3, requested=-1, allocated=3), row(4, requested=9)]
    rows += [row(5, requested=-1, allocated=0), row(6, run=0), row(7, estimate=-1), row(8, submitted=-1)]
    workload = load(tmp_path, "\n".join(["; MaxNodes: 2", "; MaxProcs: 8", *rows]))
    assert workload.inputs[0].item.resources == {"cpu": 8000}
    assert jobs_in(workload) == {
        "1": (0, 2000, 100_000, 50),
        "2": (5000, 2000, 100_000, 100),
        "3": (0, 3000, 100_000, 50),
    }
    assert workload.skipped == dict.fromkeys(
        ["too_wide", "no_width", "no_run_time", "no_estimate", "no_submit_time"], 1
    )


def test_nodes_that_are_given_replace_the_machine(tmp_path):
    (tmp_path / "trace").write_text(f"; MaxProcs: 8\n{row(1)}")
    node, job = load_workload([str(tmp_path / "trace")], Options(nodes=[Nodes(1, {"cpu": 4})])).inputs
    assert (node.item.resources, job.item.job) == ({"cpu": 4000}, "1")


@pytest.mark.parametrize("separator", ["   ", "\t", ",", ";"])
def test_a_trace_that_went_through_a_spreadsheet_reads_the_same(tmp_path, separator):
    lines = ["\ufeffOur jobs", f";maxprocs:8{separator * 17}", separator * 17, row(1, separator=separator), ""]
    assert jobs_in(load(tmp_path, "\r\n".join(lines))) == {"1": (0, 2000, 100_000, 50)}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([row(1)], "MaxProcs"),
        (["; MaxProcs: 1,024", row(1)], "trace:1: .* without separators"),
        (["; MaxProcs: 8", row(1), row(2)[:20]], "trace:3: the row has 9 fields"),
        (["; MaxProcs: 8", row(1), row(2, run="1,5")], 'trace:3: field 4 is "1,5"'),
    ],
)
def test_a_damaged_trace_is_refused_with_its_line(tmp_path, lines, message):
    with pytest.raises(UnreadableInput, match=message):
        load(tmp_path, "\n".join(lines))


@pytest.mark.parametrize(
    ("order", "wait", "slowdown"), [("backfill", 6834.59, 92.6877), ("fifo", 353_776.41, 6814.973)]
)
def test_every_start_of_the_kth_trace_is_that_of_an_independent_simulator(embedded, test_data, order, wait, slowdown):
    folder = test_data / "kth-sp2"
    settings = json.dumps({"type": "queue.set", "queue": "default", "order": order})
    summary = embedded.json("simulate", "-", folder / "KTH-SP2.swf.gz", "--decisions", "out", "--json", input=settings)
    with gzip.open(folder / "expected-starts.csv.gz", "rt") as file:
        expected = {line["job"]: int(line[order]) for line in csv.DictReader(file)}
    decisions = map(json.loads, (embedded.folder / "out").read_text().splitlines())
    assert {decision["job"]: decision["time"] for decision in decisions if decision["type"] == "admit"} == expected
    assert summary["jobs"] == summary["finished"] == len(expected) == 28_481
    assert summary["mean_wait"] == pytest.approx(wait, abs=0.005)
    assert summary["mean_bounded_slowdown"] == pytest.approx(slowdown, abs=0.0005)


def test_shortest_first_cuts_the_slowdown_of_the_kth_trace_and_keeps_every_promise(embedded, test_data):
    settings = json.dumps({"type": "queue.set", "queue": "default", "backfill_order": "shortest"})
    trace = test_data / "kth-sp2" / "KTH-SP2.swf.gz"
    summary = embedded.json("simulate", "-", trace, "--decisions", "out", "--json", input=settings)
    promised, kept = {}, 0
    for decision in map(json.loads, (embedded.folder / "out").read_text().splitlines()):
        assert decision["type"] != "unreserve"
        if decision["type"] == "reserve":
            promised.setdefault(decision["job"], decision["start_by"])
        elif decision["type"] == "admit" and decision["job"] in promised:
            assert decision["time"] <= promised[decision["job"]]
            kept += 1
    assert kept == len(promised) > 1000
    assert summary["mean_bounded_slowdown"] == pytest.approx(69.4, abs=0.5)
