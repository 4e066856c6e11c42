"""Journals that were rewritten with a sound chain, so that only the audit can tell."""

import json

import pytest

from moorage_engine.decide import RULES
from moorage_journal.chain import Chain
from tests.simulating import event, job, node, queue, simulate, verify

EVENTS = [
    node("a", cpu=4, gpu=2),
    node("b", cpu=4, gpu=2),
    node("tainted", taints=["spot"], cpu=4, gpu=2),
    queue("default", limit={"cpu": 12}),
    job("one", cpu=3, gpu=1, time_limit=100),
    job("two", 1, cpu=3, gpu=1, time_limit=100),
    job("gang", 2, count=2, cpu=2, duration=5),
    event("policy.set", 3, reserve_after=10),
]
JOURNAL = simulate(EVENTS).journal


def rewritten(change=None, kind=None, name=None, rules=lambda step: RULES):
    """The journal with one fact changed, and the number of its step."""
    chain, records, changed = Chain(), [], None
    for step in map(json.loads, JOURNAL):
        for fact in step["facts"]:
            if changed is None and fact["type"] == kind and fact.get("job") == name:
                change(fact)
                changed = step["step"]
        facts = [json.dumps(fact).encode() for fact in step["facts"]]
        records += chain.write(round(step["time"] * 1000), rules(step["step"]), {}, facts)
    return records, changed


def start(**fields):
    return lambda admit: admit["start"][0].update(fields)


def test_a_lawful_decision_that_the_rules_did_not_make_is_found():
    records, step = rewritten(start(devices=[1]), "admit", "two")
    verdict = verify(records)
    difference = verdict["first_difference"]
    assert (verdict["ok"], verdict["steps"], difference["step"]) == (False, step - 1, step)
    assert 'admit of "two" where the rules decide another start' in difference["message"]
    assert (difference["recorded"]["start"][0]["devices"], difference["decided"]["start"][0]["devices"]) == ([1], [0])


def test_steps_under_other_rules_are_applied_and_not_decided_again():
    records, step = rewritten(start(devices=[1]), "admit", "two", rules=lambda number: 0 if number <= 4 else RULES)
    verdict = verify(records)
    assert step <= 4
    assert (verdict["ok"], verdict["decided_again"]) == (True, len(JOURNAL) - 4)


@pytest.mark.parametrize(
    ("change", "kind", "name", "fault"),
    [
        (start(node="a", devices=[1]), "admit", "two", 'overfills cpu on "a"'),
        (start(node="a"), "admit", "two", 'gets device 0 of "a"'),
        (start(devices=[2]), "admit", "two", 'gets device 2 of "b"'),
        (start(devices=[]), "admit", "two", "not what it asked for"),
        (start(node="tainted"), "admit", "two", "which it may not use"),
        (start(id=1), "admit", "two", "used before"),
        (lambda admit: admit["start"].pop(), "admit", "gang", "does not start whole"),
        (lambda admit: admit.update(seq=99), "admit", "two", "decision 99 follows"),
        (lambda admit: admit.update(job="ghost"), "admit", "two", "does not fit the steps before it"),
        (lambda change: change.update(limit={"cpu": 2}), "queue.set", None, "above its limit on cpu"),
        (lambda submission: submission.update(held=True), "job.submitted", "one", "while it is held"),
    ],
)
def test_the_invariants_are_checked_whatever_rules_made_the_step(change, kind, name, fault):
    records, step = rewritten(change, kind, name, rules=lambda _: 0)
    difference = verify(records)["first_difference"]
    assert difference["step"] == step
    assert fault in difference["message"]


def test_a_reservation_on_a_node_that_is_gone_is_found():
    def remove_node(fact):
        fact.clear()
        fact.update(type="node.removed", node="a")

    records, step = rewritten(remove_node, "policy.set", rules=lambda _: 0)
    difference = verify(records)["first_difference"]
    assert difference["step"] == step
    assert 'reservation on "a", which is not there' in difference["message"]


def test_a_head_noted_earlier_shows_a_cut_or_a_rewrite():
    head = verify(JOURNAL[:5])["head"]
    assert verify(JOURNAL, head)["ok"]
    assert verify(JOURNAL[:4])["ok"]
    assert not verify(JOURNAL[:4], head)["ok"]
    assert not verify(rewritten()[0], head)["ok"]


@pytest.mark.parametrize("value", [None, "x", 1e300, [], {}, [[]]])
@pytest.mark.parametrize("field", ["priority", "groups", "time_limit", "queue", "uid"])
def test_nonsense_under_a_sound_chain_fails_without_a_crash(field, value):
    records, step = rewritten(lambda submission: submission.update({field: value}), "job.submitted", "two")
    verdict = verify(records)
    assert not verdict["ok"]
    assert verdict["first_difference"]["step"] >= step
