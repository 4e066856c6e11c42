"""What-ifs against the recording, the simulator and published figures. MOORAGE_TEST_SEEDS=500 runs more histories."""

import json
import os
import random
from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from moorage_simulator.text import UnreadableInput
from tests.engine.histories import history
from tests.replay.replaying import Journal, starts_of, write_events
from tests.simulating import event, node, simulate

SEEDS = int(os.environ.get("MOORAGE_TEST_SEEDS", "40"))
SCENARIOS = Path(__file__).parents[1] / "scenarios"


def assert_reproduced(journal, label, since=None):
    result = journal.what_if(since=since)
    assert result.starts() == starts_of(journal.run, since or 0), label
    assert result["changed"] == result["recorded"], label
    assert result["gain_most"] == result["lose_most"] == [], label
    return result


@pytest.mark.parametrize("folder", sorted(path.name for path in SCENARIOS.iterdir() if path.is_dir()))
def test_the_scenarios_are_reproduced(tmp_path, folder):
    paths = sorted((SCENARIOS / folder).glob("*.yaml"))
    assert paths
    for path in paths:
        assert_reproduced(Journal(tmp_path, YAML(typ="safe").load(path)["events"], real=True), path.name)


def test_random_histories_are_reproduced_from_their_start_and_from_their_middle(tmp_path):
    seen = Counter()
    for seed in range(SEEDS):
        journal = Journal(tmp_path, history(seed), real=seed % 5 > 0)
        decisions = journal.run.decisions
        seen.update((decision["type"], decision["reason"]) for decision in decisions)
        assert_reproduced(journal, f"seed {seed}")
        middle = decisions[len(decisions) // 2]["time"]
        seen.update(assert_reproduced(journal, f"seed {seed} from {middle}", middle).assumed)
    stops = [("stop", reason) for reason in ("cancelled", "time_limit", "task_failed", "task_stopped", "node_lost")]
    wanted = [("preempt", "reclaim"), ("resize", "growth"), ("resize", "giving_back"), *stops, "carried_over"]
    assert [kind for kind in wanted if not seen[kind]] == []


def test_a_change_gives_what_the_simulator_does_with_the_same_events(tmp_path):
    """For jobs that nobody touches once they run: the simulator would do that at the same time, not after as long."""
    differing = 0
    for seed in range(SEEDS // 2):
        events = [each for each in history(seed) if "time" not in each or each["type"] == "job.submitted"]
        events = [each | {"job": f"j{number}"} if "job" in each else each for number, each in enumerate(events)]
        for group in (group for each in events for group in each.get("groups", ())):
            group["run"] = (
                {"duration": 25} | group.get("run", {}) | {"checkpoint": seed % 2 == 0, "outcome": "succeeded"}
            )
            group.pop("min_count", None)  # Work is observed to the millisecond only.
        first = next(each for each in events if each["type"] == "node.set")
        larger = first | {"resources": {name: amount * 2 for name, amount in first["resources"].items()}}
        journal = Journal(tmp_path, events)
        expected = starts_of(simulate([larger if each is first else each for each in events]))
        assert journal.what_if(larger).starts() == expected, f"seed {seed}"
        differing += expected != starts_of(journal.run)
    assert differing > SEEDS // 4


def test_backfill_on_the_kth_trace_as_recorded_under_fifo_gives_the_published_figures(embedded, test_data):
    for order in ("fifo", "backfill"):
        write_events(embedded.folder / f"{order}.jsonl", [{"type": "queue.set", "queue": "default", "order": order}])
    embedded.start(
        "simulate", "fifo.jsonl", test_data / "kth-sp2" / "KTH-SP2.swf.gz", "--journal", "kth"
    ).process.wait()
    what_if = embedded.start("replay", "what-if", "backfill.jsonl", "--journal", "kth", "--json")
    assert what_if.process.wait() == 0, what_if.stderr
    result = json.loads(what_if.stdout)
    for run, wait, slowdown in (("recorded", 353_776.41, 6814.973), ("changed", 6834.59, 92.6877)):
        assert result[run]["jobs"] == result[run]["finished"] == 28_481
        assert result[run]["mean_wait"] == pytest.approx(wait, abs=0.005)
        assert result[run]["mean_bounded_slowdown"] == pytest.approx(slowdown, abs=0.0005)
    assert result["recorded"]["resource"] == "cpu"
    assert result["changed"]["used_hours"] == result["recorded"]["used_hours"]


def test_under_random_changes_no_job_that_was_seen_to_end_runs_for_ever(tmp_path):
    ran = 0
    for seed in range(SEEDS // 2):
        rng, events = random.Random(seed), history(seed)
        about_the_cluster = [each for each in events if each["type"] in ("queue.set", "node.set", "node.cordoned")]
        changes = rng.sample([each | {"time": rng.choice([0, 0, 40])} for each in about_the_cluster], 2)
        changes.append(event("node.removed", rng.choice([0, 30, 90]), node="n0"))
        changes.append(node("more", rng.choice([0, 50]), cpu=8, gpu=4))
        journal = Journal(tmp_path, events, real=True)
        since = rng.choice([None, journal.run.decisions[len(journal.run.decisions) // 3]["time"]])
        try:
            result = journal.what_if(*changes, since=since, merge=seed % 2 == 0, checkpoints=seed % 3 == 0)
        except UnreadableInput:
            continue
        ended = {each["uid"] for each in journal.run.of("finish") if each["outcome"] != "timed_out"}
        last = {fact.uid: fact.type for _, fact in result.decisions}
        assert [uid for uid in ended if last.get(uid) in ("admit", "running", "resize")] == [], f"seed {seed}"
        ran += result["compared"]["later"] > 0
    assert ran > SEEDS // 8
