"""Small cases in which one guard of a short cut decides the outcome."""

import pytest

from moorage_engine import facts
from moorage_schemas import limits
from tests.engine.test_short_cuts import with_and_without
from tools.bench.speed.driving import Driver, ended, job, node, parsed, queue

_PATIENT = {"type": "policy.set", "reserve_after": 3600, "start_timeout": 3600}


def gpus(count):
    return {"gpu": count}


def cancelled(name):
    return {"type": "job.cancelled", "job": name}


def end_of(driver, name):
    return ended(list(driver.state.jobs[name].attempt.tasks))


def admitted(made):
    return [fact.job for fact in made if isinstance(fact, facts.Admit)]


def expect_always(expected, decide):
    short, long = with_and_without(decide)
    assert short == long == [expected] * 2


_STUCK = {
    "limit": ({"limit": gpus(1)}, {"resources": gpus(1)}),
    "quota": ({"quota": gpus(1)}, {"resources": gpus(1), "preemptible": False}),
    "no room": ({}, {"resources": gpus(4)}),
}


@pytest.mark.parametrize("why", _STUCK)
def test_a_job_that_cannot_start_has_no_part_in_its_parents_rank(why):
    settings, fields = _STUCK[why]

    def decide():
        tree = [queue("A"), queue("stuck", parent="A", weight=100, **settings), queue("a", parent="A")]
        tree.append(queue("b", quota=settings.get("quota", {})))
        nodes = [node(n, gpu=size) for n, size in enumerate([1, 1, 3, 1, 1])]
        driver = Driver([_PATIENT, *tree, *nodes])
        limit = {"time_limit": 100} if why == "no room" else {}
        driver.feed([node(9, gpu=4), job("for-ever", "default", gpus(4))])
        driver.feed([job("runs-a", "stuck", gpus(1), **limit), job("runs-b", "b", gpus(1))])
        stuck = {"type": "job.submitted", "job": "stuck", "queue": "stuck", **fields}
        return admitted(driver.feed([job("a", "a", gpus(1)), job("b", "b", gpus(1)), stuck]))

    expect_always(["a", "b"], decide)


def test_a_stale_offer_counts_in_its_parents_rank_beside_a_crowd_at_the_top():
    def decide():
        tree = [queue("A"), *(queue(name, parent="A", weight=10) for name in ("x1", "x2")), queue("y", parent="A")]
        driver = Driver([*tree, queue("b", weight=0.5), node(0, gpu=4), node(1, gpu=3), node(2, gpu=1)])
        sizes = {"x1": 4, "x2": 4, "y": 1, "b": 3}
        return admitted(driver.feed([job(name, name, gpus(size)) for name, size in sizes.items()]))

    expect_always(["x1", "b", "y"], decide)


def test_past_usage_fades_between_a_spent_budget_and_the_next_step(monkeypatch):
    monkeypatch.setattr(limits, "DECISIONS_PER_STEP", 1)

    def decide():
        driver = Driver([_PATIENT | {"usage_half_life": 10}, queue("a"), queue("b"), node(0, gpu=8)])
        driver.feed([job("a1", "a", gpus(7)), job("b1", "b", gpus(1))])
        events = [end_of(driver, "a1"), *(job(f"{name}2", name, gpus(1)) for name in ("default", "a", "b"))]
        return admitted(driver._step(parsed(events), 100_000) + driver._step([], 200_000))

    expect_always(["default2", "a2"], decide)


def test_a_job_starts_on_a_flavor_that_is_not_its_first():
    events = [queue("q"), node(0, gpu=4) | {"flavor": "b"}, job("j", "q", gpus(3))]
    expect_always(["j"], lambda: admitted(Driver().feed(events)))


def test_the_shortest_goes_first_in_a_greedy_queue():
    events = [queue("q", order="greedy", backfill_order="shortest"), node(0, gpu=1)]
    events += [job("long", "q", gpus(1)), job("short", "q", gpus(1), time_limit=20)]
    expect_always(["short"], lambda: admitted(Driver().feed(events)))


def test_a_job_evicts_in_its_own_queue_though_its_shape_has_no_room():
    def decide():
        driver = Driver([node(0, gpu=1), job("low", "default", gpus(1))])
        made = driver.feed([job("high", "default", gpus(1), priority=1)])
        return [fact.job for fact in made if isinstance(fact, facts.Preempt)]

    expect_always(["low"], decide)


def test_a_queue_leaves_its_crowd_with_its_last_job():
    def decide():
        driver = Driver([queue("q"), node(0, gpu=1), job("runs", "default", gpus(1)), job("waits", "q", gpus(1))])
        driver.feed([cancelled("waits")])
        return len(driver.decider.engine.index.crowds.members)

    expect_always(0, decide)


def test_an_entitled_job_reserves_over_a_borrowers_reservation():
    def decide():
        tree = [queue("p", quota=gpus(4)), queue("q", quota=gpus(4)), queue("r"), queue("s")]
        driver = Driver([*tree, node(0, gpu=4), node(1, gpu=2)])
        timed = [job("q1", "q", gpus(2), time_limit=45), job("p1", "p", gpus(4), time_limit=45)]
        made = driver.feed([job("r1", "r", gpus(4)), job("s1", "s", gpus(1)), *timed])
        made += driver.feed([job("q2", "q", gpus(2))], 9000)
        return [(fact.job, fact.start_by, list(fact.nodes)) for fact in made if isinstance(fact, facts.Reserve)]

    short, long = with_and_without(decide)
    assert short == long


def test_a_holder_moves_up_by_one_millisecond():
    driver = Driver([node(0, gpu=1), node(1, gpu=1), job("r0", "default", gpus(1), time_limit=100, grace=0)])
    driver.feed([job("r1", "default", gpus(1), grace=50), job("waits", "default", gpus(1))])
    before = driver.state.jobs["waits"].reservation.start_by
    slack = driver.state.jobs["r0"].end - driver.state.jobs["r0"].attempt.deadline
    driver.feed([cancelled("r1")], before - 1 - slack - 50_000 - driver.state.time)
    assert driver.state.jobs["waits"].reservation.start_by == before - 1


def test_a_holder_that_slept_through_one_gain_wakes_for_the_next():
    driver = Driver([_PATIENT, queue("a"), queue("b", weight=2), queue("c"), *(node(n, gpu=1) for n in range(5))])
    times = [(100, 30), (200, 30), (300, 30), (900, 250), (900, 150)]
    driver.feed([job(f"r{n}", "default", gpus(1), time_limit=it, grace=grace) for n, (it, grace) in enumerate(times)])
    for name in "abc":
        driver.feed([job(name, name, gpus(1), time_limit=1000)])
    driver.feed([{"type": "job.updated", "job": "a", "priority": 1}])  # All wake, and b lies down before a.
    before = driver.state.jobs["b"].reservation.start_by
    driver.feed([cancelled("c"), cancelled("r3")])
    assert driver.state.jobs["b"].reservation.start_by == before
    driver.feed([cancelled("r4")])
    assert driver.state.jobs["b"].reservation.start_by < before


def test_room_that_opens_after_the_start_of_a_holder_that_an_open_ended_one_binds():
    def decide():
        labelled, selects = {"labels": {"k": "a"}}, {"selector": {"k": ["a"]}}
        nodes = [node(0, gpu=2, cpu=3), node(1, gpu=1) | labelled, node(2, gpu=1, cpu=2)]
        driver = Driver([{"type": "policy.set", "reserve_after": 0}, *map(queue, "joh"), *nodes])
        for event in (
            job("r0", "default", gpus(2), time_limit=100),
            job("r1", "default", gpus(1), time_limit=1000, **selects),
            job("r2", "default", gpus(1)),
            job("J", "j", gpus(1), **selects),
            job("O", "o", {"gpu": 1, "cpu": 2}, count=2),
            job("H", "h", gpus(1)),
            nodes[0] | labelled,
            job("cpu", "default", {"cpu": 1}, time_limit=200),
            {"type": "job.updated", "job": "J", "priority": 1},
        ):
            driver.feed([event])
        return driver.state.jobs["J"].reservation.start_by

    expect_always(200_009, decide)
