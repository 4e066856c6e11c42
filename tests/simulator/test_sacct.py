import gzip
import json
from collections import Counter

import pytest

from moorage_engine import facts
from moorage_simulator.cluster import Nodes
from moorage_simulator.text import UnreadableInput
from moorage_simulator.traces.sacct_layout import USUAL_FIELDS
from tests.simulator.loading import duration_of, jobs_in, load, of_kind, tasks_of

GIB = 2**30
NOON = 1_615_809_600_000  # of 15 March 2021
JOB = {
    "JobID": "7",
    "JobName": "train",
    "Account": "lab",
    "User": "ann",
    "Submit": "2021-03-15T12:00:00",
    "Start": "2021-03-15T12:10:00",
    "End": "2021-03-15T13:10:00",
    "Elapsed": "01:00:00",
    "State": "COMPLETED",
    "Timelimit": "1-00:00:00",
    "AllocTRES": "billing=8,cpu=8,gres/gpu=4,mem=32G,node=2",
}
TASKS = [(2, {"cpu": 4, "memory": 16 * GIB, "gpu": 2})]


def output(*changes, fields=None, separator="|", header=True, end=""):
    """A row for each of the changes to `JOB`. A field that is set to None is not printed."""
    rows = [{name.lower(): value for name, value in (JOB | change).items()} for change in changes or [{}]]
    fields = fields or [name for name in JOB | (changes[0] if changes else {}) if rows[0][name.lower()] is not None]
    lines = [fields] * header + [[row.get(name.lower(), "") for name in fields] for row in rows]
    return "".join(separator.join(line) + end + "\n" for line in lines)


def only_job(tmp_path, text, **options):
    workload = load(tmp_path, text, **options)
    assert not workload.skipped
    (job,) = jobs_in(workload).values()
    return job


@pytest.mark.parametrize("name", ["train", "a{0}b{0}", '"quoted', "caf\udce9"])
@pytest.mark.parametrize("separator", ["|", ";", "\t", ",", "^|^", "@"])
@pytest.mark.parametrize("parsable", [False, True])
@pytest.mark.parametrize("fields", [list(JOB), list(JOB)[::-1], [*list(JOB)[3:], *list(JOB)[:3]], None])
def test_every_layout_gives_the_same_job(tmp_path, fields, parsable, separator, name):
    text = output(
        {"JobName": name.format(separator)},
        fields=fields or USUAL_FIELDS.split(","),
        header=bool(fields),
        separator=separator,
        end=separator * parsable,
    )
    job = only_job(tmp_path, text)
    assert (job.job, job.time, job.queue, job.user, job.time_limit) == ("7", NOON, "lab", "ann", 86_400_000)
    assert (tasks_of(job), duration_of(job)) == (TASKS, 3600)


def test_a_file_without_a_header_may_have_its_dates_spelled_otherwise(tmp_path):
    text = output(fields=USUAL_FIELDS.split(","), header=False).replace("2021-03-15T", "15.03.2021 ")
    assert only_job(tmp_path, text).time == NOON


def test_an_option_names_the_fields_of_a_file_without_a_header(tmp_path):
    text = output({"JobName": "a|b"}, fields=["JobName", "Submit", "Elapsed", "AllocTRES", "JobID"], header=False)
    assert tasks_of(only_job(tmp_path, text, sacct_fields="jobname%30,Submit,Elapsed,AllocTRES%-80,JobID")) == TASKS


def test_each_account_is_a_queue_and_steps_and_jobs_without_a_whole_run_are_counted(tmp_path):
    unknown = {"End": "Unknown", "Elapsed": "00:00:00"}
    rows = [{"JobID": name} for name in ("7", "7.batch", "7.0", "8_1", "8_1.extern", "9+0.0")]
    rows += [{"JobID": "8_[2-9%2]", "Start": "Unknown", "State": "PENDING", "AllocTRES": "", **unknown}]
    rows += [{"JobID": "10", "Start": "None", "State": "CANCELLED by 5"}, {"JobID": "11", "Account": "bio"}]
    rows += [{"JobID": "12", "State": "RUNNING", **unknown}, {"JobID": "13", "Elapsed": "00:00:00"}]
    workload = load(tmp_path, output(*rows))
    assert {name: job.queue for name, job in jobs_in(workload).items()} == {"7": "lab", "8_1": "lab", "11": "bio"}
    assert [queue.queue for queue in of_kind(workload, facts.QueueSet)] == ["bio", "lab"]
    assert workload.skipped == {"job_step": 4, "never_ran": 2, "not_ended": 1, "no_run_time": 1}


@pytest.mark.parametrize(
    ("change", "tasks"),
    [
        ({"AllocTRES": "cpu=2,gres/gpu:a100=2,gres/gpu=2,node=1"}, [(1, {"cpu": 2, "gpu": 2})]),
        ({"AllocTRES": "cpu=2,gres/gpu:a100=2,gres/gpu:t4=1,node=1"}, [(1, {"cpu": 2, "gpu": 3})]),
        ({"AllocTRES": "cpu=2,energy=9,gres/gpumem=8G,gres/gpuutil=90,node=1"}, [(1, {"cpu": 2})]),
        ({"AllocTRES": "cpu=4,gres/gpu=3,node=2"}, [(1, {"cpu": 2, "gpu": 2}), (1, {"cpu": 2, "gpu": 1})]),
        ({"AllocTRES": "cpu=10,mem=1.50G,node=3"}, [(3, {"cpu": 3.333, "memory": GIB / 2})]),
        ({"AllocTRES": "", "ReqTRES": "cpu=2,gres/gpu=1,node=1"}, [(1, {"cpu": 2, "gpu": 1})]),
        ({"AllocTRES": None, "NCPUS": "1K", "NNodes": "16", "ReqMem": "2Gn"}, [(16, {"cpu": 64, "memory": 2 * GIB})]),
        ({"AllocTRES": None, "AllocCPUS": "128", "ReqMem": "1024Mc"}, [(2, {"cpu": 64, "memory": 64 * GIB})]),
        ({"AllocTRES": None, "NCPUS": "2", "ReqMem": f"{2**31 + 1024}Mn"}, [(1, {"cpu": 2, "memory": 2 * GIB})]),
        ({"AllocTRES": "cpu=2,node=2", "ReqMem": "4G"}, [(2, {"cpu": 1, "memory": 2 * GIB})]),
        ({"AllocTRES": "cpu=2,node=2", "ReqGRES": "gpu:t4:2", "ReqMem": "0?"}, [(2, {"cpu": 1, "gpu": 2})]),
    ],
)
def test_a_job_has_a_task_for_each_node_with_its_share_of_the_allocation(tmp_path, change, tasks):
    assert tasks_of(only_job(tmp_path, output(change))) == tasks


@pytest.mark.parametrize(
    ("change", "limit", "duration"),
    [
        ({"Timelimit": "UNLIMITED", "Elapsed": "2-00:00:01"}, None, 172_801),
        ({"Timelimit": "Partition_Limit"}, None, 3600),
        ({"Timelimit": "59:00"}, 3_540_000, 3540),
        ({"Timelimit": None, "TimelimitRaw": "2", "Elapsed": None, "ElapsedRaw": "90"}, 120_000, 90),
        ({"Elapsed": None, "Start": "1615809600", "End": "1615809700", "Suspended": "00:00:30"}, 86_400_000, 70),
    ],
)
def test_a_run_is_cut_at_its_time_limit_if_it_has_one(tmp_path, change, limit, duration):
    job = only_job(tmp_path, output(change))
    assert (job.time_limit, duration_of(job)) == (limit, duration)


TYPED = "cpu=2,gres/gpu:a100=2,gres/gpu=2,node=1"


@pytest.mark.parametrize(
    ("change", "flavors"),
    [
        ({"AllocTRES": TYPED}, ["A100"]),
        ({"AllocTRES": TYPED, "ReqTRES": TYPED}, ["A100"]),
        ({"AllocTRES": TYPED, "ReqTRES": "cpu=2,gres/gpu=2"}, None),
        ({"AllocTRES": "cpu=2,gres/gpu:a100=1,gres/gpu:t4=1,node=1"}, None),
        ({"AllocTRES": "cpu=2,gres/gpu:k80=2,node=1"}, None),
    ],
)
def test_a_job_keeps_to_the_type_of_gpu_that_it_asked_for_if_nodes_have_that_flavor(tmp_path, change, flavors):
    nodes = [Nodes(1, {"cpu": 8, "gpu": 2}, flavor) for flavor in ("A100", "t4")]
    assert only_job(tmp_path, output(change), nodes=nodes).groups[0].flavors == flavors


@pytest.mark.parametrize(("tres", "tasks"), [("gres/gpu:t4=8", (4, {"gpu": 2})), ("gres/gpu=16", (8, {"gpu": 2}))])
def test_a_job_is_cut_into_tasks_that_one_flavor_can_hold(tmp_path, tres, tasks):
    nodes = [Nodes(1, {"gpu": 8}, "a100"), Nodes(1, {"gpu": 8}, "h100"), Nodes(8, {"gpu": 2}, "t4")]
    assert tasks_of(only_job(tmp_path, output({"AllocTRES": tres}), nodes=nodes)) == [tasks]


def test_the_components_of_a_heterogeneous_job_are_the_groups_of_one(tmp_path):
    job = only_job(tmp_path, output({"JobID": "7+0"}, {"JobID": "7+1", "AllocTRES": "cpu=1,node=1"}))
    assert (job.job, tasks_of(job)) == ("7", [*TASKS, (1, {"cpu": 1})])


def test_each_run_of_a_requeued_job_counts_but_a_row_in_two_exports_counts_once(tmp_path):
    again = {"Submit": "2021-03-15T13:10:00", "Start": "2021-03-15T13:20:00"}
    workload = load(tmp_path, output({"State": "REQUEUED"}, again), output(again))
    assert {name: job.time for name, job in jobs_in(workload).items()} == {"7": NOON, "7#2": NOON + 4_200_000}
    assert workload.skipped == {"duplicate": 1}


def test_an_elastic_job_has_a_task_for_each_gpu_and_no_time_limit(tmp_path):
    job = only_job(tmp_path, output(), elastic=True)
    assert (tasks_of(job), job.time_limit) == ([(4, {"cpu": 2, "memory": 8 * GIB, "gpu": 1})], None)


def test_nodes_without_memory_leave_it_out_but_nodes_without_gpus_cannot_run_the_job(tmp_path):
    workload = load(tmp_path, output(), nodes=[Nodes(2, {"cpu": 8})])
    assert tasks_of(jobs_in(workload)["7"]) == [(2, {"cpu": 4, "gpu": 2})]
    assert workload.notes == [
        "no node has memory, so it is left out of the jobs of traces that ask for it: 1",
        "no node has gpu, so the jobs that ask for it can never start: 1",
    ]


def test_an_account_that_is_not_text_is_rejected_with_its_line(tmp_path):
    workload = load(tmp_path, output({"Account": "caf\udce9"}, {"JobID": "8"}))
    assert (list(jobs_in(workload)), of_kind(workload, facts.Reject)[-1].source.line) == (["8"], 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (output(header=False), "no header, .* --fields"),
        (output(fields=["JobID", "JobName", "Account", "AllocCPUS", "State"]), "trace0:1: the fields lack Submit, Ela"),
        ("JobID  JobName  State\n------ -------- -----\n7      train    COMP+\n", "trace0:1: .* --parsable2"),
        (output({"Elapsed": "1 hour"}), 'trace0:2: Elapsed is "1 hour"'),
        (output()[:-60], "trace0:2: the row has 9 fields, and should have 11"),
        (output({"JobName": "a|b"}, fields=["JobName", "Account", "Comment", "JobID", *list(JOB)[4:]]), "unclear"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UnreadableInput, match=message):
        load(tmp_path, text)


def test_every_job_of_a_real_log_that_ran_runs_again(embedded, test_data):
    path = test_data / "sacct" / "phillips.log.gz"
    with gzip.open(path, "rt") as file:
        rows = [dict(zip(USUAL_FIELDS.split(","), line.split("|"), strict=True)) for line in file]
    ran = [row for row in rows if row["elapsed"] != "00:00:00"]
    summary = embedded.json("simulate", path, "--nodes", "64xcpu=96,gpu=8", "--decisions", "out", "--json")
    finished = {name: queue["finished"] for name, queue in summary["queues"].items()}
    assert finished == Counter(row["account"] for row in ran)
    assert sum(summary["skipped"].values()) == len(rows) - len(ran)
    decisions = map(json.loads, (embedded.folder / "out").read_text().splitlines())
    with_gpus = {d["job"] for d in decisions if d["type"] == "admit" and "devices" in d["start"][0]}
    assert with_gpus == {row["jobid"] for row in ran if "gres/gpu" in row["alloctres"]} != set()
