"""What always holds, on random histories. MOORAGE_TEST_SEEDS=5000 runs more of them than CI does."""

import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from moorage_engine.draft import Draft
from tests.engine import repeating
from tests.engine.checker.runs import check_history
from tests.engine.histories import history
from tests.engine.options import with_options
from tests.engine.soak import failure_of
from tests.simulating import simulate

SEEDS = int(os.environ.get("MOORAGE_TEST_SEEDS", "50"))

REASONS = {
    "admit": ["fits", "backfill", "reservation_met", "claim_met"],
    "preempt": ["required_node", "higher_priority", "reclaim"],
    "resize": [
        *("required_node", "higher_priority", "reclaim", "giving_back", "growth", "count_lowered"),
        *("node_lost", "node_drained", "task_stopped"),
    ],
    "reserve": ["first_in_queue", "waited_too_long", "earlier_start", "cannot_be_kept", "making_room", "required_node"],
    "unreserve": ["cannot_be_kept", "outranked", "taken_over"],
    "stop": ["cancelled", "time_limit", "task_failed", "task_stopped", "node_lost", "node_drained"],
    "finish": ["tasks_succeeded", "task_failed", "time_limit", "cancelled"],
}


@pytest.fixture(params=range(0, SEEDS, 50), ids=lambda first: f"from-{first}")
def for_each_seed(request):
    def run(check):
        for seed in range(request.param, min(request.param + 50, SEEDS)):
            try:
                check(seed)
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise

    return run


@cache
def checked(seed):
    return check_history(history(seed))


def test_what_always_holds_does_after_every_step(for_each_seed):
    for_each_seed(checked)


def test_the_histories_bring_about_every_kind_of_decision():
    tally = sum(map(checked, range(200)), Counter())
    assert not [(kind, reason) for kind in REASONS for reason in REASONS[kind] if tally[kind, reason] < 2]
    assert tally["victims"] > tally["sets of victims"] > 400
    assert tally["victims started in the same step"]


def test_it_all_holds_with_the_options_that_are_off_by_default():
    tally = Counter()
    for seed in range(SEEDS // 2):
        assert failure_of(with_options(seed), tally, repeat=seed % 3 == 0) is None, f"seed {seed}"
    assert tally["preempt", "rebalance"]
    assert tally["reserve", "fair_share"]


@pytest.mark.parametrize("option", ["parts", "flavors", "topology"])
def test_it_all_holds_with_one_kind_of_hardware_throughout(option):
    for seed in range(SEEDS // 5):
        assert failure_of(with_options(seed, [option]), repeat=seed % 5 == 0) is None, f"seed {seed}"


def test_a_rebuilt_engine_and_a_replayed_journal_give_the_same_decisions_and_state(for_each_seed):
    for_each_seed(lambda seed: repeating.check_all(history(seed)))


@pytest.mark.parametrize("slow_stops", [False, True])
def test_a_promised_start_is_never_put_off_unless_something_changes(for_each_seed, slow_stops):
    def check(seed):
        promised = {}
        for decision in simulate(history(seed, calm=True, slow_stops=slow_stops)).decisions:
            job = decision.get("job")
            assert decision["type"] != "unreserve"
            if decision["type"] == "reserve" and job in promised:
                assert decision["start_by"] is not None, job
                assert decision["start_by"] < promised[job], job
            if decision["type"] == "reserve" and decision["start_by"] is not None:
                promised[job] = decision["start_by"]
            if decision["type"] == "admit" and job in promised:
                assert decision["time"] <= promised.pop(job) or slow_stops, job
        assert not promised

    for_each_seed(check)


def test_the_same_history_gives_the_same_journal_under_any_hash_seed():
    script = (
        "from tests.engine.options import history, with_options; from tests.simulating import simulate\n"
        "for seed in range(40): print(simulate((history, with_options)[seed % 2](seed)).journal[-1][-66:])"
    )
    heads = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=Path(__file__).parents[2]
        )
        for seed in ("0", "1", "4242")
    }
    assert len(heads) == 1
    assert len(set(heads.pop().split())) == 40


@pytest.mark.parametrize("seed", [1001634, 3000125], ids=["claims", "fair-share"])
def test_holders_that_pass_each_other_in_a_circle_come_to_rest(seed, monkeypatch):
    changes, change = Counter(), Draft.change_reservation

    def counted(draft, job, fact):
        changes[draft] += 1
        assert changes[draft] < 200
        change(draft, job, fact)

    monkeypatch.setattr(Draft, "change_reservation", counted)
    check_history(with_options(seed))
    assert max(changes.values()) > 10
