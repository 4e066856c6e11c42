"""The checker accepts a true record of steps, and names the rule that a forged one breaks."""

from copy import deepcopy
from dataclasses import replace

import pytest
from ruamel.yaml import YAML

from moorage_engine import facts
from moorage_simulator.simulation import Simulation
from tests.engine.checker import witness
from tests.engine.checker.completeness import check_nobody_is_left, missed_sets
from tests.engine.checker.faults import Fault
from tests.engine.checker.runs import check_history, records_of
from tests.engine.checker.steps import Checker
from tests.engine.histories import history
from tests.engine.shrinking import as_scenario, shrink
from tests.simulating import event, inputs_of, job, node, queue, simulate

PREEMPTION = [
    node("n1", cpu=4),
    job("low", cpu=1, stop_time=5),
    job("middle", cpu=1, priority=1, stop_time=5),
    job("other", cpu=2, priority=2),
    job("high", 10, cpu=2, priority=5),
]
RECLAIM = [
    node("n1", cpu=4),
    queue("red", quota={"cpu": 2}),
    queue("blue", quota={"cpu": 2}),
    job("first", cpu=2, queue="blue"),
    job("second", 1, cpu=2, queue="blue"),
    job("owed", 10, cpu=2, queue="red"),
]
GIVING_BACK = [
    node("n1", cpu=4),
    job("elastic", cpu=1, count=4, min_count=1, elastic=True),
    job("equal", 10, cpu=1, duration=10),
]
BACKFILL = [
    node("n1", cpu=4),
    job("running", cpu=2, time_limit=100),
    job("large", 1, cpu=4, duration=10),
    job("short", 2, cpu=2, time_limit=50),
]
REQUIRED = [
    node("n1", cpu=4),
    queue("default", allow_required_node=True),
    job("fixed", cpu=2, preemptible=False),
    job("pinned", 1, cpu=4, required_node="n1"),
    job("small", 2, cpu=1),
]


class Forgery:
    def __init__(self, events):
        self.records = list(records_of(Simulation(inputs_of(events))))
        self.check()
        self.records = deepcopy(self.records)

    def check(self):
        checker = Checker()
        for record in self.records:
            checker.take(record)
        return checker

    def is_rejected(self, rule):
        with pytest.raises(Fault, match=rule):
            self.check()

    def find(self, kind, name=None):
        """The first fact of this type about the job or queue, and its record."""
        every = ((fact, record) for record in self.records for fact in record.facts if fact.type == kind)
        return next(pair for pair in every if name in (None, getattr(pair[0], "job", getattr(pair[0], "queue", None))))

    def change(self, kind, name=None, **fields):
        for key, value in fields.items():
            setattr(self.find(kind, name)[0], key, value)
        return self

    def add_event(self, time, fact):
        next(record for record in self.records if record.time == time * 1000).facts.insert(0, fact)
        return self

    def undo_decisions(self, time):
        """The step at this time decides nothing, and is the last."""
        place = next(place for place, record in enumerate(self.records) if record.time == time * 1000)
        record, before = self.records[place], self.records[place - 1]
        events = [fact for fact in record.facts if isinstance(fact, facts.Event)]
        self.records[place:] = [replace(record, facts=events, moments=[], usage=before.usage)]
        return self

    @property
    def clearance(self):
        return next(each for record in self.records for each in record.moments if isinstance(each, witness.Clearance))


def queue_set(name, **fields):
    return facts.QueueSet(**{"queue": name, "limit": {}, "weight": 1000, "order": "backfill"} | fields)


def node_set(cpu):
    return facts.NodeSet(node="n1", resources={"cpu": cpu * 1000}, labels={}, taints=[])


@pytest.mark.parametrize(
    ("events", "kind", "name", "fields"),
    [
        (PREEMPTION, "job.submitted", "low", {"preemptible": False}),
        (RECLAIM, "queue.set", "red", {"reclaim": "never"}),
        (RECLAIM, "queue.set", "red", {"reclaim": "lower_priority"}),
        (RECLAIM, "queue.set", "red", {"quota": {"cpu": 1000}}),
        (RECLAIM, "queue.set", "blue", {"min_runtime": 10_000}),
        (GIVING_BACK, "job.submitted", "elastic", {"elastic": False}),
        (GIVING_BACK, "job.submitted", "equal", {"priority": -1}),
    ],
)
def test_a_victim_must_be_lawful(events, kind, name, fields):
    Forgery(events).change(kind, name, **fields).is_rejected("unlawful victim")


def test_an_entitled_job_is_no_victim():
    Forgery(RECLAIM).add_event(10, queue_set("blue", quota={"cpu": 4000})).is_rejected("unlawful victim")


def test_a_queue_that_never_preempts_has_no_victims():
    Forgery(PREEMPTION).add_event(10, queue_set("default", preempt="never")).is_rejected("unlawful victim")


def test_victims_go_in_order():
    forgery = Forgery(PREEMPTION)
    forgery.clearance.victims.reverse()
    forgery.is_rejected("victims out of order")


def test_every_victim_is_needed():
    Forgery(PREEMPTION).add_event(10, node_set(cpu=5)).is_rejected("needless victim")


def test_a_job_that_fits_has_no_victims():
    Forgery(PREEMPTION).add_event(10, node_set(cpu=6)).is_rejected("makes room though it fits")


def test_the_victims_are_enough():
    forgery = Forgery(PREEMPTION)
    forgery.clearance.victims.pop()
    forgery.is_rejected("would not fit with its victims gone")


def test_the_victims_are_enough_under_the_limit():
    Forgery(PREEMPTION).add_event(10, queue_set("default", limit={"cpu": 3000})).is_rejected("would pass a limit")


def test_an_elastic_job_is_shrunk_rather_than_evicted():
    forgery = Forgery(GIVING_BACK).change("job.submitted", "equal", priority=1)
    forgery.clearance.victims[:] = [("elastic", None, "higher_priority")]
    forgery.is_rejected("evicts where shrinking would do")


def test_a_claim_ends_with_the_longest_grace():
    forgery = Forgery(PREEMPTION)
    forgery.clearance.start_by += 1
    forgery.is_rejected("start_by is not the end of the graces")


def test_an_eviction_that_was_not_witnessed_is_not_proved():
    forgery = Forgery(RECLAIM)
    forgery.find("preempt")[1].moments.clear()
    forgery.is_rejected("a victim that was not proved")


@pytest.mark.parametrize("whose", ["figures", "for_figures"])
@pytest.mark.parametrize(
    ("name", "value"),
    [("queue", "default"), ("priority", 1), ("size", {}), ("usage", {"cpu": 1}), ("quota", {}), ("share", 1)],
)
def test_figures_are_true(whose, name, value):
    forgery = Forgery(RECLAIM)
    setattr(getattr(forgery.find("preempt")[0], whose), name, value)
    forgery.is_rejected(f"untrue {name}")


def test_a_gang_is_evicted_whole():
    forgery = Forgery([node("n1", cpu=2), job("gang", cpu=1, count=2), job("high", 10, cpu=1, priority=1)])
    forgery.find("preempt")[0].stop.pop()
    forgery.is_rejected("stops only a part of a job")


def test_a_gang_starts_whole():
    forgery = Forgery([node("n1", cpu=2), job("partial", cpu=1, count=3, min_count=2)])
    forgery.find("job.submitted")[0].groups[0].min_count = 3
    forgery.is_rejected("starts below its minimum")


def test_no_node_is_overfilled():
    Forgery(BACKFILL).change("node.set", resources={"cpu": 1000}).is_rejected("takes room that is in use")


def test_no_device_is_given_twice():
    forgery = Forgery([node("n1", gpu=2), job("pair", gpu=1, count=2)])
    forgery.find("admit")[0].start[1].devices = [0]
    forgery.is_rejected("gives the wrong devices")


@pytest.mark.parametrize(
    ("changed", "obstacle"),
    [
        (queue_set("blue", limit={"cpu": 3000}), "limit of blue"),
        (queue_set("blue", user_limit={"cpu": 3000}), "user_limit"),
        (queue_set("red", quota={"cpu": 2000}, keep={"cpu": 1000}), "keep"),
    ],
)
def test_no_limit_is_passed(changed, obstacle):
    Forgery(RECLAIM).add_event(1, changed).is_rejected(f"starts beyond a limit: {obstacle}")


def test_a_job_that_is_not_preemptible_does_not_borrow():
    Forgery(RECLAIM).change("job.submitted", "second", preemptible=False).is_rejected("beyond a limit: quota")


def test_usage_is_the_sum_of_the_tasks():
    forgery = Forgery(BACKFILL)
    forgery.records[0].usage["default"]["cpu"] += 1
    forgery.is_rejected("usage is not the sum")


def test_reserved_room_goes_only_to_a_job_that_ends_in_time():
    Forgery(BACKFILL).change("job.submitted", "short", time_limit=99_000).is_rejected("claimed or reserved")


def test_a_start_by_is_guaranteed():
    Forgery(BACKFILL).change("reserve", start_by=99_000).is_rejected("a start_by cannot be kept")


def test_a_start_by_is_the_earliest():
    Forgery(BACKFILL).change("reserve", start_by=101_000).is_rejected("an earlier start can be guaranteed")


def test_a_reservation_is_announced_once():
    forgery = Forgery(BACKFILL)
    forgery.find("admit", "short")[1].facts.append(forgery.find("reserve")[0])
    forgery.is_rejected("announces a reservation twice")


def test_a_promise_is_not_dropped():
    forgery = Forgery(BACKFILL)
    forgery.find("admit", "short")[1].facts.append(facts.Unreserve(reason="outranked", job="large", uid=2))
    forgery.is_rejected("a promised start is put off")


def test_a_held_job_has_no_reservation():
    forgery = Forgery(BACKFILL).undo_decisions(2).add_event(2, facts.JobUpdated(job="large", held=True))
    forgery.is_rejected("a reservation without a waiting job")


def test_nothing_else_starts_on_a_required_node():
    forgery = Forgery(REQUIRED)
    record = forgery.find("job.submitted", "small")[1]
    before = forgery.find("reserve")[1].moments[-1].before._replace(reservations={"pinned": forgery.find("reserve")[0]})
    admit = replace(forgery.find("admit")[0], job="small", uid=3, start=[facts.TaskStart(9, "main", 0, "n1")])
    record.moments.append(witness.Choice(before, admit))
    forgery.is_rejected("a node that a required-node job has reserved")


def test_a_step_does_not_start_a_task_and_stop_it():
    forgery = Forgery(RECLAIM)
    forgery.find("admit", "second")[1].facts.append(forgery.find("preempt")[0])
    forgery.is_rejected("starts a task and stops it")


def test_growth_waits_for_the_cooldown():
    Forgery(GIVING_BACK).add_event(20, facts.PolicySet(resize_cooldown=10_001)).is_rejected("resize_cooldown")


def test_no_job_waits_beside_free_room():
    Forgery(BACKFILL).undo_decisions(2).is_rejected("waits beside free room")


def test_an_admission_is_as_large_as_the_free_room():
    forgery = Forgery([node("n1", cpu=2), job("partial", cpu=1, count=4, min_count=1)])
    forgery.change("node.set", resources={"cpu": 3000}).is_rejected("admitted smaller")


def test_no_elastic_job_stays_small_beside_free_room():
    forgery = Forgery(
        [node("n1", cpu=2), job("elastic", cpu=1, count=4, min_count=1, elastic=True), node("n1", 5, cpu=4)]
    )
    forgery.undo_decisions(5).is_rejected("stays small")


def test_a_job_that_still_waits_at_the_end_is_a_deadlock():
    with pytest.raises(Fault, match="deadlock"):
        check_nobody_is_left(Forgery(REQUIRED).check().scene, set())


def test_decisions_that_go_on_after_the_last_event_are_a_loop():
    failing = job("failing", cpu=1, retries=100) | {"run": {"duration": 1, "outcome": "failed"}}
    with pytest.raises(Fault, match="decisions never stop"):
        check_history([node("n1", cpu=1), failing])


def test_a_lawful_set_that_was_missed_is_found():
    scene = Forgery(RECLAIM).undo_decisions(10).check().scene
    assert [(each.name, len(victims)) for each, victims in missed_sets(scene, set())] == [("owed", 1)]


def test_a_history_shrinks_to_what_a_failure_needs():
    def stops(events):
        return bool(simulate(events).of("stop"))

    assert stops(history(0))
    small = shrink([*history(0), event("node.removed", 10**4, node="n0")], stops)
    assert stops(small)
    assert not any(stops(small[:place] + small[place + 1 :]) for place in range(len(small)))
    assert YAML(typ="safe").load(as_scenario('a "stop"', small)) == {"about": 'a "stop"', "events": small}
