"""Each expected figure is worked out by hand. In the main story, times are in hours:

0   ann's a1 (6 GPUs, 4 h) and bob's b1 (2 GPUs, 1 h) start in red, which is owed 4 of the 8 GPUs
1   b1 ends
2   cy's c1 (4 GPUs, 1 h) comes to blue, and evicts a1
3   c1 ends, and a1 starts afresh
7   a1 ends
"""

import csv
import io
from html.parser import HTMLParser

import pytest

from moorage_replay.report import report_of
from moorage_replay.report.meter import Meter
from moorage_replay.report.page import as_html
from moorage_replay.report.words import show_duration
from tests.replay.replaying import HOUR, Journal, write_events
from tests.simulating import event, job, node, queue


def story(red="red", ann="ann", **run):
    return [
        *(node("n", gpu=8), queue(red, quota={"gpu": 4}), queue("blue", quota={"gpu": 4})),
        job("a1", 0, gpu=6, queue=red, user=ann, run={"duration": 4 * HOUR, **run}),
        job("b1", 0, gpu=2, queue=red, user="bob", duration=HOUR),
        job("c1", 2 * HOUR, gpu=4, queue="blue", user="cy", duration=HOUR),
    ]


def hours(part, resource="gpu"):
    return [part[key][resource] for key in ("used_hours", "borrowed_hours", "lost_hours")]


def test_hours_used_borrowed_and_lost_by_queue_and_by_user(tmp_path):
    report = Journal(tmp_path, story()).report()
    assert hours(report) == [6 * 6 + 2 + 4, 4 + 2 * 5, 6 * 2]
    assert {name: hours(part) for name, part in report["queues"].items()} == {"red": [38, 14, 12], "blue": [4, 0, 0]}
    # In the first hour red borrows 4, and ann has three quarters of its use.
    users = {name: hours(part) for name, part in report["users"].items()}
    assert users == {"ann": [36, 3 + 2 * 5, 12], "bob": [2, 1, 0], "cy": [4, 0, 0]}
    assert (report["preemptions"], report["users"]["ann"]["preemptions"], report["waiting_hours"]) == (1, 1, 1)
    assert report["utilization"] == {"gpu": 42 / 56}


def test_a_job_with_a_checkpoint_loses_nothing(tmp_path):
    assert hours(Journal(tmp_path, story(checkpoint=True)).report()) == [6 * 4 + 2 + 4, 4 + 2 * 3, 0]


def test_a_period_counts_what_happens_in_it_and_an_eviction_loses_the_whole_attempt(tmp_path):
    journal = Journal(tmp_path, story())
    first, second = journal.report(until=1.5 * HOUR), journal.report(since=1.5 * HOUR)
    assert (hours(first), hours(second)) == ([6 * 1.5 + 2, 4 + 1, 0], [6 * 4.5 + 4, 2 * 4.5, 12])
    counts = [[part[key] for key in ("jobs", "carried_over", "admitted", "finished")] for part in (first, second)]
    assert counts == [[2, 0, 2, 1], [1, 1, 1, 2]]
    assert (first["utilization"], second["utilization"]) == ({"gpu": 11 / 12}, {"gpu": 31 / 44})
    while_evicted = journal.report(2.5 * HOUR, 4 * HOUR)
    assert (hours(while_evicted), while_evicted["waiting_hours"]) == ([2 + 6, 2, 0], 0.5)
    assert (while_evicted["admitted"], while_evicted["never_started"]) == (0, {})


def test_both_ends_of_a_period_are_included(tmp_path):
    report = Journal(tmp_path, story()).report(2 * HOUR, 2 * HOUR)
    assert (report["jobs"], report["preemptions"], hours(report)) == (1, 1, [0, 0, 12])


def test_borrowing_follows_the_quota_and_needs_one_somewhere(tmp_path):
    quotas = [queue("other", HOUR, quota={"gpu": 1}), queue("default", 2 * HOUR, quota={"gpu": 3})]
    report = Journal(tmp_path, [node("n", gpu=8), job("j", gpu=4, duration=4 * HOUR), *quotas]).report()
    assert hours(report) == [16, 0 + 4 + 1 + 1, 0]


def test_an_elastic_job_loses_what_it_did_at_each_size_and_a_lost_node_is_no_eviction(tmp_path):
    events = [
        *(node("n", gpu=2), job("wide", 0, gpu=1, count=4, min_count=2, elastic=True), node("n", HOUR, gpu=4)),
        *(job("urgent", 2 * HOUR, gpu=4, priority=1), event("node.removed", 3 * HOUR, node="n")),
    ]
    assert hours(Journal(tmp_path, events).report()) == [2 + 4 + 4, 0, 2 + 4]


def test_waits_count_from_the_submission_and_a_cluster_without_gpus_shows_its_cpus(tmp_path):
    jobs = [job(f"j{number}", cpu=1, duration=36) for number in range(100)]
    journal = Journal(tmp_path, [node("n", cpu=1), *jobs])
    report = journal.report()
    waits = [report[f"{key}_wait"] for key in ("median", "p90", "p95", "p99", "max")]
    assert waits == [36 * ahead for ahead in (49, 89, 94, 98, 99)]
    assert (report["resource"], hours(report, "cpu")) == ("cpu", [1, 0, 0])
    part = journal.report(36 * 10, 36 * 12)
    assert (part["admitted"], part["mean_wait"], part["never_started"]) == (3, 36 * 11, {"no_room": 87})


def test_a_curve_keeps_its_area_as_its_intervals_widen():
    meter = Meter()
    for time, amount in ((0, 4), (6, -2), (1000, 8)):
        meter.add(time, amount)
    assert meter.means(1002) == [4, 3, *[2] * 248, 10]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0s"), (0.25, "0.25s"), (59.4, "59s"), (59.6, "1m"), (3599.7, "1h"), (5400, "1h30m"), (353_776, "4d2h")],
)
def test_a_duration_is_shown_in_its_two_largest_units(seconds, text):
    assert show_duration(seconds) == text


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_command_writes_a_table_a_csv_and_a_page_in_which_names_stay_text(embedded):
    markup, formula = "</title></svg><script>alert(1)</script><img src=x>", '=HYPERLINK("x","y")'
    others = [job(name, 8 * HOUR, user=name, duration=0) for name in ("+1", "-1", "@x")]
    write_events(embedded.folder / "events.jsonl", [*story(red=markup, ann=formula), *others])
    embedded.run("simulate", "events.jsonl", "--journal", "journal", "--html", "simulated.html")
    done = embedded.run("replay", "report", "--journal", "journal", "--csv", "out.csv", "--html", "out.html")

    total = next(line for line in done.stdout.splitlines() if line.startswith("(all)"))
    assert total.split()[1:9] == ["6", "6", "6", "42", "14", "12", "1", "65.6%"]

    rows = {
        (row["by"], row["name"]): row for row in csv.DictReader(io.StringIO((embedded.folder / "out.csv").read_text()))
    }
    assert [name for by, name in rows if by == "user"] == ["'+1", "'-1", f"'{formula}", "'@x", "bob", "cy"]
    assert [float(rows["queue", markup][f"gpu_{key}_hours"]) for key in ("used", "borrowed", "lost")] == [38, 14, 12]

    text = (embedded.folder / "out.html").read_text()
    assert text == (embedded.folder / "simulated.html").read_text()
    page = Page(text)
    assert markup in page.texts
    assert page.tags.count("svg") == 6
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert "url(" not in text


@pytest.mark.parametrize("events", [[node("n", gpu=1)], [job("j")], [node("n", cpu=1), job("j", cpu=2), node("m", 5)]])
def test_a_page_can_be_made_of_a_run_in_which_nothing_ran(tmp_path, events):
    report, figures = Journal(tmp_path, events).read(report_of)
    assert "Cluster report" in Page(as_html(report, figures).decode()).texts


def test_wrong_usage_is_named(embedded):
    Journal(embedded.folder, story())
    for arguments, message in (
        (["--from", "200", "--until", "100"], "--from is after --until"),
        (["--from", "2030-01-01T00:00:00Z"], "--from is after the last step"),
        (["--resource", "tpu"], 'no node has "tpu"; they have gpu'),
        (["--csv", "journal"], "would be overwritten"),
    ):
        assert message in embedded.run("replay", "report", "--journal", "journal", *arguments, status=2).stderr
    assert "the journal is empty" in embedded.run("replay", "report", status=1).stderr
