"""The commands that read the journal, and `queue`, which reads it to keep the settings that are not given."""

import json

from moorage_journal.history import History
from moorage_views.listings import list_jobs
from moorage_views.view import View
from tests.simulating import event, job, node, queue, simulate


def test_every_waiting_job_has_its_reason():
    events = [
        node("n", cpu=4),
        queue("dept"),
        queue("small", parent="dept", limit={"cpu": 2}),
        queue("line", order="fifo"),
    ]
    events += [job("failed", retries=1, run={"duration": 0, "outcome": "failed"})]
    events += [job("busy", queue="small", cpu=2, time_limit=100), job("big", 1, cpu=4), job("held", held=True)]
    events += [job("long", 2, cpu=1), job("more", queue="small", cpu=1), job("wide", queue="small", cpu=3)]
    events += [job("huge", cpu=5), job("lost", queue="nowhere"), job("inner", queue="dept")]
    events += [job("head", queue="line", cpu=4), job("tail", queue="line", time_limit=1)]
    events += [job("slow", stop_time=20), event("job.cancelled", 3, job="slow")]
    history = History()
    for record in simulate(events, until=3).journal:
        history.take(record)
    rows = {row["job"]: row for row in list_jobs(View(history), False)}
    assert {name: (row["state"], row["reason"]) for name, row in rows.items()} == {
        "failed": ("waiting", "backing_off"),
        "busy": ("running", None),
        "big": ("waiting", "no_room"),
        "held": ("waiting", "held"),
        "long": ("waiting", "room_reserved"),
        "more": ("waiting", "at_limit"),
        "wide": ("waiting", "exceeds_limit"),
        "huge": ("waiting", "exceeds_nodes"),
        "lost": ("waiting", "unknown_queue"),
        "inner": ("waiting", "queue_not_leaf"),
        "head": ("waiting", "no_room"),
        "tail": ("waiting", "behind_in_queue"),
        "slow": ("stopping", "cancelled"),
    }
    assert rows["big"]["start_by"] == 100


def test_the_log_and_its_export_list_and_verify_alike(site):
    site.scheduler()
    events = [
        node("n", labels={"rack": "7"}, cpu=4, memory="1Gi"),
        job("[bold]a", cpu=3),
        job("b", cpu=9),
        job("c", cpu=9),
    ]
    site.run("publish", "-", "--timeout", "60", input="\n".join(map(json.dumps, events)))
    site.run("cancel", "c")
    exported = site.json("replay", "export", "journal.jsonl", "--json")

    for source in ([], ["--journal", "journal.jsonl"]):
        jobs = site.json("jobs", "--all", "--json", *source)
        assert [(row["job"], row["state"], row["counts"], row["outcome"]) for row in jobs] == [
            ("[bold]a", "starting", {"main": 1}, None),
            ("b", "waiting", {"main": 1}, None),
            ("c", "finished", {"main": 1}, "cancelled"),
        ]
        assert [line.split()[0] for line in site.run("jobs", *source).stdout.splitlines()] == ["JOB", "[bold]a", "b"]
        assert "cpu=3/4,memory=0/1Gi  rack=7" in site.run("nodes", *source).stdout
        (default,) = site.json("queues", "--json", *source)
        assert (default["usage"], default["waiting"], default["running"]) == ({"cpu": 3}, 1, 1)
        verdict = site.json("replay", "verify", "--json", "--expect-head", exported["head"], *source)
        assert (verdict["ok"], verdict["decided_again"]) == (True, exported["steps"])

    path = site.folder / "journal.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:-1], lines[-1].replace('"c"', '"b"', 1)]))
    assert f"step {len(lines)} of" in site.run("replay", "verify", "--journal", path, status=1).stderr
    assert f"step {len(lines)} of" in site.run("jobs", "--journal", path, status=1).stderr


def test_queue_set_changes_only_the_fields_given(embedded):
    def team():
        (row,) = (row for row in embedded.json("queues", "--json") if row["queue"] == "team")
        return row["parent"], row["limit"], row["weight"], row["order"]

    embedded.scheduler().expect("leading")
    embedded.run("queue", "set", "dept")
    embedded.run("queue", "set", "team", "--parent", "dept", "--limit", "gpu=8,memory=1Ki", "--weight", "0.5")
    embedded.run("queue", "set", "team", "--order", "fifo", "--limit", "cpu=500m")
    assert team() == ("dept", {"gpu": 8, "memory": 1024, "cpu": 0.5}, 0.5, "fifo")
    assert "has children" in embedded.run("queue", "remove", "dept", status=1).stderr
    embedded.run("queue", "set", "team", "--parent", "", "--limit", "gpu=none")
    assert team() == (None, {"memory": 1024, "cpu": 0.5}, 0.5, "fifo")
    embedded.run("queue", "remove", "dept")


def test_an_export_never_destroys_what_is_at_its_path(embedded):
    backup = embedded.folder / "backup"
    backup.write_bytes(b"\n".join(simulate([node("n", cpu=1), job("j")]).journal))
    before = backup.read_bytes()
    (embedded.folder / "damaged").write_bytes(before[:-5])
    assert "nothing was written" in embedded.run("replay", "export", backup, status=1).stderr
    assert "step 2" in embedded.run("replay", "export", backup, "--journal", "damaged", status=1).stderr
    assert backup.read_bytes() == before
    (embedded.folder / "cut").touch()
    assert "cut is empty" in embedded.run("replay", "verify", "--journal", "cut", status=1).stderr
    embedded.append(job("j"))
    assert "SQLite" in embedded.run("replay", "export", embedded.log, "--journal", backup, status=2).stderr
    assert not list(embedded.folder.glob(".*.part"))
