"""On random histories, every waiting job has a reason, and the reason is true. `truth.py` runs more seeds."""

import io
import pickle
from collections import Counter

import pytest

from moorage_engine.explain import protection
from moorage_engine.explain.findings import Protection
from moorage_engine.index.order import Order
from moorage_views.explaining import standing_of
from tests.engine.histories import history
from tests.engine.options import OPTIONS, with_options
from tests.explain.truth import Untrue, check_history
from tests.simulating import simulate

SEEDS = range(24)
SEEDS_WITH_OPTIONS = (*range(5), 6, 28)  # The last has a job that may not grow outside its domain.


def checked(draw, seeds):
    tally = Counter()
    for seed in seeds:
        try:
            tally += check_history(draw(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return tally


def test_removing_what_an_explanation_names_starts_the_job_or_changes_its_reason():
    tally = checked(history, SEEDS)
    reasons = "at_limit", "at_user_limit", "no_room", "room_reserved", "behind_in_queue", "making_room", "exceeds_nodes"
    wanted = [*(("wait", reason) for reason in reasons), ("growth", "no_room"), ("then", "started")]
    assert not [what for what in wanted if tally[what] < 5]
    causes = "selector", "taint", "too_small", "cordoned", "lease_ended", "too_little_free"
    assert not [cause for cause in causes if not tally["node", cause]]


def with_all_options(seed):
    return with_options(seed, OPTIONS)


def test_it_is_true_of_devices_flavors_and_domains_too():
    tally = checked(with_all_options, SEEDS_WITH_OPTIONS)
    causes = "flavor", "no_domain", "other_domain", "bad_devices", "no_device", "whole_gpus"
    wanted = [*(("node", cause) for cause in causes), ("on", "other flavors"), ("room", "in no one domain")]
    assert not [what for what in wanted if not tally[what]]


def test_the_check_objects_to_a_domain_that_is_said_to_hold_more():
    def one_more(nodes):
        roomiest = nodes.get("roomiest")
        return {"roomiest": roomiest | {"room_for": roomiest["room_for"] + 1}} if roomiest else {}

    with pytest.raises(Untrue, match="stays so without the lack of nodes"):
        any(not check_history(with_all_options(seed), changed("nodes", one_more)) for seed in SEEDS_WITH_OPTIONS)


def changed(kind, change):
    def explain(*arguments):
        explanation = standing_of(*arguments)
        for blocker in explanation["blocked_by"]:
            if blocker["kind"] == kind:
                blocker.update(change(blocker))
        return explanation

    return explain


def without_the_first_holder(*arguments):
    explanation = standing_of(*arguments)
    del explanation["blocked_by"][1:2]
    return explanation


def off_by(step):
    return lambda limit: {"ask": {name: amount + step for name, amount in limit["ask"].items()}}


@pytest.mark.parametrize(
    ("lie", "objection"),
    [
        (changed("limit", off_by(-0.5)), "stays so without the limits"),
        (changed("limit", off_by(0.5)), "less than the limits is enough"),
        (changed("nodes", lambda nodes: {"room_for": nodes["room_for"] + 1}), "stays so without the lack of nodes"),
        (without_the_first_holder, "stays so without the jobs in its way|names no"),
    ],
)
def test_the_check_objects_to_an_explanation_that_is_slightly_wrong(lie, objection):
    with pytest.raises(Untrue, match=objection):
        any(not check_history(history(seed), lie) for seed in SEEDS)


def test_the_check_objects_to_a_wrong_protection(monkeypatch):
    monkeypatch.setattr(protection.Judge, "_why_not", lambda *_: protection.Verdict(Protection.PRIORITY))
    with pytest.raises(Untrue, match="protected as before"):
        any(not check_history(history(seed)) for seed in SEEDS)


class WithoutRankings(pickle.Pickler):
    """The order of the nodes remembers what it has worked out. The journals show that this changes no decision."""

    def persistent_id(self, value):
        return "order" if isinstance(value, Order) else None


def frozen(index):
    WithoutRankings(stream := io.BytesIO()).dump(index)
    return stream.getvalue()


@pytest.mark.parametrize(("draw", "seed"), [(history, 6), (history, 7), (history, 12), (with_all_options, 6)])
def test_explaining_leaves_the_state_and_the_index_as_they_were(draw, seed):
    def explain_all(simulation, step):
        index = simulation.decider.engine.index
        if step.number % 5 == 0:
            before = frozen(index)
            for job in index.state.jobs.values():
                standing_of(index, job)
            assert frozen(index) == before

    assert simulate(draw(seed), after_step=explain_all).journal == simulate(draw(seed)).journal


def test_every_job_of_a_history_has_a_past_in_words(journal_of):
    told = Counter()
    for events in (*map(history, range(1, 8)), *map(with_all_options, (2, 3))):
        journal = journal_of(*events)
        decided = Counter(it["uid"] for it in simulate(events).decisions if "uid" in it and it["type"] != "accept")
        for name in {event["job"] for event in events if event["type"] == "job.submitted"}:
            answer = journal.explain(name)
            own = [entry for entry in answer["history"] if "seq" in entry and entry["type"] != "reject"]
            assert len(own) == decided[answer["uid"]]
            assert not [entry for entry in answer["history"] if "None" in entry["text"]]
            told.update(entry["type"] for entry in answer["history"])
    assert {"admit", "preempt", "resize", "reserve", "unreserve", "stop", "finish", "made_room"} <= set(told)
