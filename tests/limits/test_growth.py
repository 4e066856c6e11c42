"""Memory is bounded however many jobs have finished, even if each had a user, a shape and a node of its own."""

import gc
import json
import re
import types
from collections import Counter

import pytest

from moorage_engine.apply import users
from moorage_engine.index.demand import Demand
from moorage_engine.packing import Packer
from moorage_engine.state import State
from moorage_scheduler.steps import Decider
from moorage_schemas import limits
from moorage_simulator.simulation import Simulation
from tests.engine import repeating
from tests.engine.histories import history, profile_of
from tests.simulating import event, inputs_of, job, node, queue, simulate
from tools.bench.speed.driving import Driver, ended

ROUND_SECONDS = 10_000


def churn(seed, rounds):
    """A random history, over and over in the same queues, with other jobs, users, nodes and labels each time."""
    events = history(seed)
    limit = {} if profile_of(seed) == "required" else {"user_limit": {"cpu": 6, "gpu": 3}}
    yield from (event | limit for event in events if is_queue(event) and "time" not in event)
    for number in range(rounds):
        text = json.dumps([event for event in events if not is_queue(event)])
        text = re.sub(r'("(?:job|user|node|required_node|id)": "\w+)"', rf'\1-{number}"', text)
        text = text.replace('"zone"', f'"zone-{number}"')
        again, start = json.loads(text), number * ROUND_SECONDS
        yield from (event | {"time": start + event.get("time", 0)} for event in again)
        for kind, field in ("job.cancelled", "job"), ("node.removed", "node"):
            names = sorted({event[field] for event in again if field in event})
            yield from ({"type": kind, field: name, "time": start + ROUND_SECONDS // 2} for name in names)


def is_queue(event):
    return event["type"].startswith("queue.")


def census(root):
    """By type, the objects that it keeps alive and their references."""
    found, seen, unvisited = Counter(), {id(root)}, [root]
    while unvisited:
        owner = unvisited.pop()
        referents = gc.get_referents(owner)
        found[type(owner).__name__] += 1 + len(referents)
        for each in referents:
            if id(each) not in seen and not isinstance(each, type | types.ModuleType | types.FunctionType):
                seen.add(id(each))
                unvisited.append(each)
    return found


@pytest.fixture
def little_is_remembered(monkeypatch):
    monkeypatch.setattr(limits, "NODES", 5)
    monkeypatch.setattr(limits, "IDS_REMEMBERED", 1)
    monkeypatch.setattr(users, "SPARE_LEDGERS", 1)
    monkeypatch.setattr("moorage_engine.index.pools._IDLE_POOLS", 1)
    for name in "workload._COUNTED", "workload._IN_THE_MIX", "packing._REMEMBERED":
        monkeypatch.setattr(f"moorage_engine.{name}", 2)


@pytest.mark.usefixtures("little_is_remembered")
@pytest.mark.parametrize("seed", [2, 3, 4], ids=profile_of)
def test_a_scheduler_keeps_no_more_after_many_rounds_than_after_a_few(seed):
    simulation, kept = Simulation(inputs_of(list(churn(seed, 16)))), []
    simulation.decider = Decider(State(finished_remembered=1), 0)
    for rounds in range(1, 17):
        list(simulation.run(rounds * ROUND_SECONDS * 1000 - 1))
        assert not simulation.decider.state.jobs
        kept.append(census(simulation.decider))
    assert simulation.decider.state.last_task > 16
    early, late = (min(kept[first : first + 4], key=Counter.total) for first in (5, 12))
    assert late.total() - early.total() < 6, late - early  # One reference a round would be more.


def test_spent_prices_and_demands_are_freed_without_the_collector():
    """The service's collector looks at old objects only rarely, and the prices for one mix take megabytes."""

    def alive():
        return Counter(type(each) for each in gc.get_objects() if type(each) in (Packer, Demand))

    gc.collect()
    gc.disable()
    try:
        before, driver = alive(), Driver([node("n", gpu=1, cpu=50)])
        for number in range(1, 40):
            driver.feed([job(f"j{number}", gpu=1, cpu=number)])
            driver.feed([ended([number])])
        assert driver.decided["finish"] == 39
        assert alive() - before == {Packer: 1}
    finally:
        gc.enable()


def test_a_queue_that_fills_and_empties_beside_full_nodes_leaves_nothing():
    driver = Driver([queue("greedy", order="greedy"), node("n", cpu=4), job("runs", cpu=4), job("waits", cpu=4)])
    for number in range(20):
        driver.feed([job(f"j{number}", cpu=2, queue="greedy")])
        assert census(driver.decider)["Dozing"]
        driver.feed([event("job.cancelled", job=f"j{number}")])
    assert not census(driver.decider)["Dozing"]


@pytest.mark.usefixtures("little_is_remembered")
def test_views_that_nobody_asks_any_more_keep_no_nodes_that_are_gone():
    driver = Driver([node("stays", cpu=1)])
    driver.decider.engine.index.views()
    for number in range(300):
        driver.feed([node(f"n{number}", cpu=4), job(f"j{number}", cpu=4)])
        driver.feed([ended(list(driver.state.tasks)), event("node.removed", node=f"n{number}")])
        if number == 9:
            early = census(driver.decider)["Node"]
    assert census(driver.decider)["Node"] <= early


@pytest.mark.parametrize("seed", [4, 14])
def test_forgetting_users_changes_no_decision(seed, monkeypatch):
    events = list(churn(seed, 3))
    remembering = simulate(events)
    monkeypatch.setattr(users, "SPARE_LEDGERS", 1)
    forgetting = simulate(events)
    assert forgetting.journal == remembering.journal
    assert ledgers_in(forgetting.state) < ledgers_in(remembering.state)
    repeating.check_rebuilt_engine(events, forgetting)


def ledgers_in(state):
    return sum(len(each.users) for each in state.queues.values())


def test_a_user_who_is_forgotten_and_returns_within_one_step_blocks_nobody_at_the_limit(monkeypatch):
    monkeypatch.setattr(users, "SPARE_LEDGERS", 1)
    run = simulate(
        [
            node("n", cpu=8),
            queue("default", user_limit={"cpu": 4}, order="fifo"),
            job("full", cpu=4, user="bob", duration=20),
            job("fuller", cpu=4, user="cid", duration=20),
            job("gone", cpu=4, user="ann"),
            {"type": "job.cancelled", "job": "gone", "time": 10},
            job("sweeps", cpu=4, user="dan", held=True),
            job("first", cpu=4, user="ann", duration=5),
            job("second", cpu=4, user="ann", duration=5),
            job("behind", cpu=4, user="eve", duration=5),
        ]
    )
    assert run.starts() == {"full": 0, "fuller": 0, "first": 20, "behind": 20, "second": 25}
