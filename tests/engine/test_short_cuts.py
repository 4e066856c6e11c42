"""The engine's short cuts only save time: without them, it decides the same."""

import random
from itertools import islice

import orjson
import pytest

from moorage_engine import earliest, facts, making_room, offers, turns, waking
from moorage_engine.index import demand, line, openings, order, views
from moorage_engine.index.whole import Index
from moorage_engine.packing import Packer
from moorage_journal.codec import encode
from tests.engine.histories import history
from tests.engine.options import with_options
from tests.simulating import simulate
from tools.bench.speed.busy import BusyCluster
from tools.bench.speed.driving import Driver, ended, job, node, queue

_BESIDE_A_CROWD = "quotas", "limits", "shortest", "other shapes", "time limits", "priorities", "pinned", "elastic"
_BESIDE_A_CROWD += "long waits", "changes"


def take_none(patch):
    def sleep_in_the_shapes_bed(index, it, queue, obstacles):
        it.demand.await_room()
        waking.let_sleep(index, it, queue, waking.asks_of(it.choices), it.demand.for_soon, obstacles)

    turn = turns.Turn.__init__
    patch.setattr(turns.Turn, "__init__", lambda *given, has_rivals: turn(*given, has_rivals=False))
    patch.setattr(turns, "let_line_sleep", sleep_in_the_shapes_bed)
    patch.setattr(offers, "obstacle_at_a_glance", lambda *_: None)
    patch.setattr(earliest, "_only_nodes_count", lambda *_: False)
    patch.setattr(making_room.RoomMaker, "_without_victims", lambda *_: None)
    patch.setattr(making_room.RoomMaker, "_is_of_use", lambda *_: True)
    patch.setattr(Packer, "_useful_part_of", lambda _, room: room)
    patch.setattr(order, "_RANKINGS", 0)
    patch.setattr(order.Order, "_batch", lambda *_: None)
    patch.setattr(demand.Demand, "is_common", False)


def take_all(patch):
    """Also where they would not pay, and with indexes that are often made anew."""
    patch.setattr(Index, "doubts", property(lambda _: 1, lambda *_: None), raising=False)
    patch.setattr(views, "_SPARE", 0)
    patch.setattr(earliest, "_FEW_NODES", 1)
    patch.setattr(order, "_BATCH_SIZE", 0)
    patch.setattr(openings, "_FEW_NEWS", 2)
    patch.setattr(line, "_BLOCK", 2)
    patch.setattr(views, "_CHANGES_FOR_EACH_NODE", 10)


def take_all_as_in_a_crowd(patch):
    take_all(patch)
    patch.setattr(demand.Demand, "is_common", True)


def with_and_without(decide):
    """What is decided with each set of short cuts, and as often what is decided with none."""
    made = []
    for change in take_all, take_all_as_in_a_crowd, take_none:
        with pytest.MonkeyPatch.context() as patch:
            change(patch)
            made.append(decide())
    return made[:2], made[2:] * 2


def contended(seed):
    """Ten leaves in three levels on 40 nodes, with every setting that bears on who may take what."""
    rng, cluster, decisions = random.Random(seed), BusyCluster(40, seed=seed), []

    def varied(event):
        if event["type"] == "queue.set" and "quota" in event:
            event = event | {"parent": f"t{int(event['queue'][1:]) % 4}", "weight": rng.choice([1, 1, 2])}
            rare = {"limit": {"gpu": 40}}, {"quota": {}}, {"order": "greedy"}, {"order": "fifo"}, {"min_runtime": 5}
            rare += {"reclaim": "never"}, {"reclaim": "lower_priority"}, {"preempt": "never"}
            return event | {name: value for it in rare for name, value in it.items() if rng.random() < 0.12}
        if event["type"] == "job.submitted":
            event = event | {"priority": rng.choice([0, 0, 1, 2]) * (seed % 2), "preemptible": rng.random() > 0.03}
            if rng.random() < 0.2:
                elastic = {"count": 4, "min_count": 1, "elastic": True, "resources": {"gpu": 1, "cpu": 2}}
                return event | elastic | {"selector": {}}
        return event

    policy = {"type": "policy.set", "rebalance": seed % 3 == 0, "usage_half_life": 60 * (seed % 5 == 4)}
    tree = [queue("A"), queue("B"), *(queue(f"t{n}", parent="AB"[n % 2]) for n in range(4))]
    driver = Driver([policy, *tree, *map(varied, cluster.settings())])
    for step in range(12):
        for fact in driver.feed(map(varied, cluster.events(14) if step else islice(cluster.backlog(), 150)), 2000):
            if isinstance(fact, facts.Decision):
                decisions.append(orjson.loads(encode(fact, 0, 0)))
                cluster.hear(decisions[-1])
    return decisions


def each_of_its_own_shape(seed):
    """Jobs keep coming and ending in two queues, on six nodes."""
    rng, decisions = random.Random(seed), []
    orders = [queue(name, order=rng.choice(["backfill", "greedy"])) for name in "ab"]
    driver = Driver([*orders, *(node(n, gpu=8, memory="64Gi") for n in range(6))])
    for step in range(30):
        ends = [ended([task]) for task in driver.state.tasks if rng.random() < 0.2]
        asked = [{"gpu": rng.choice([1, 2, 4, 8]), "memory": f"{rng.randint(1, 40_000)}Mi"} for _ in range(6)]
        limit = {"time_limit": rng.randint(100, 900)} if seed % 2 else {}
        jobs = [job(f"j{step}-{n}", rng.choice("ab"), it, **limit) for n, it in enumerate(asked)]
        decisions += [encode(fact, 0, 0) for fact in driver.feed([*ends, *jobs], 1000)]
    assert driver.decided["finish"] > 30
    return decisions


def a_queue_for_each_user(seed):
    """Most of 30 users run one of three shapes. Each seed draws what else there is."""
    rng, decisions = random.Random(seed), []
    has = {name for name in _BESIDE_A_CROWD if rng.random() < 0.25}

    def sometimes(name, fields, chance=0.15):
        return fields if name in has and rng.random() < chance else {}

    def settings(number):
        fields = {"order": rng.choice(["backfill", "backfill", "greedy", "fifo"]), "weight": rng.choice([1, 1, 2])}
        fields |= sometimes("quotas", {"quota": {"gpu": 2}}) | sometimes("limits", {"limit": {"gpu": 4}})
        fields |= sometimes("shortest", {"backfill_order": "shortest"}, 0.4)
        return queue(f"u{number}", parent=parents[number % len(parents)], allow_required_node=True, **fields)

    def submission(name):
        user = rng.randrange(30)
        fields = shapes[user % 3] | sometimes("other shapes", rng.choice(shapes))
        fields |= sometimes("time limits", {"time_limit": rng.choice([20, 20, 45, 300])}, 0.9)
        fields |= sometimes("priorities", {"priority": 1}) | sometimes("pinned", {"required_node": "n1"}, 0.05)
        return job(name, f"u{user}", **fields | sometimes("elastic", {"count": 3, "min_count": 1, "elastic": True}))

    shapes = [{"resources": {"gpu": rng.choice([1, 2, 4])}, "count": rng.choice([1, 1, 3])} for _ in range(3)]
    parents = rng.choice([[None], ["A"], ["A", "B"], ["A", None], ["B", "C"]])
    policy = {"type": "policy.set", "reserve_after": 20 if "long waits" in has else 3600, "start_timeout": 3600}
    tree = [queue("A"), queue("B"), queue("C", parent="B"), *map(settings, range(30))]
    driver = Driver([policy, *tree, *(node(n, gpu=rng.choice([4, 8])) for n in range(8))])
    for step in range(25):
        events = [ended([task.id]) for task in driver.state.tasks.values() if rng.random() < 0.2]
        events += [submission(f"j{step}-{n}") for n in range(5 if step else 60)]
        if "changes" in has:
            cancellation = {"type": "job.cancelled", "job": rng.choice(list(driver.state.jobs) or ["j0-0"])}
            change = rng.choice([[cancellation], [settings(rng.randrange(30))], [node(rng.randrange(10), gpu=8)], []])
            events = [*change, *events] if step else events
        decisions += [encode(fact, 0, 0) for fact in driver.feed(events, rng.choice([1, 5000]))]
    assert driver.decided["finish"] > 10
    return decisions


def on_nodes_of_nearly_one_size(seed):
    """Some have more memory than their GPUs could use, beside any task, and some only beside a small one."""
    rng, decisions = random.Random(seed), []
    driver = Driver(node(n, gpu=2, cpu=16, memory=f"{rng.randint(50, 110)}Gi") for n in range(30))
    for step in range(30):
        ends = [ended([task]) for task in driver.state.tasks if rng.random() < 0.2]
        asked = [{"gpu": 1, "cpu": rng.randint(1, 4), "memory": f"{8 << rng.randrange(3)}Gi"} for _ in range(4)]
        asked[0]["gpu"] = 0.5 if seed % 2 else 1
        asked.append({"cpu": 1, "memory": f"{rng.choice([20, 60])}Gi"})
        jobs = [job(f"j{step}-{n}", "default", it) for n, it in enumerate(asked)]
        decisions += [encode(fact, 0, 0) for fact in driver.feed([*ends, *jobs], 1000)]
    assert driver.decided["finish"] > 30
    return decisions


@pytest.mark.parametrize("seed", range(4))
def test_where_no_two_nodes_have_the_same_size(seed):
    short, long = with_and_without(lambda: on_nodes_of_nearly_one_size(seed))
    assert short == long


@pytest.mark.parametrize("seed", range(40))
def test_where_many_queues_are_alike(seed):
    short, long = with_and_without(lambda: a_queue_for_each_user(seed))
    assert short == long


@pytest.mark.parametrize("seed", range(8))
def test_where_no_two_jobs_have_the_same_shape(seed):
    """No line dozes while the prospects are always asked, so the usual way is compared too."""
    short, long = with_and_without(lambda: each_of_its_own_shape(seed))
    assert short == long == [each_of_its_own_shape(seed)] * 2


def test_a_line_skips_no_block_that_has_a_job_short_enough(monkeypatch):
    monkeypatch.setattr(line, "_BLOCK", 3)
    rng, waiting, places = random.Random(1), line.Line(None, None, None), []
    for number in rng.sample(range(1000), 1000):
        places.append(line.Place(number, rng.randint(1, 60), None, waiting))
        waiting.add(places[-1])
        if len(places) > 50:
            waiting.remove(places.pop(rng.randrange(50)))
        first, longest = rng.randrange(1000), rng.randint(1, 12)
        expected = min((it for it in places if it.order >= first and it.time_limit <= longest), default=None)
        assert waiting.first(first, longest) is expected


@pytest.mark.parametrize("seed", range(40))
def test_in_a_random_history(seed):
    events = with_options(seed) if seed % 2 else history(seed)
    short, long = with_and_without(lambda: simulate(events).decisions)
    assert short == long


@pytest.mark.parametrize("seed", range(6))
def test_where_many_queues_contend(seed):
    short, long = with_and_without(lambda: contended(seed))
    assert short == long
    assert {"fits", "backfill", "first_in_queue", "making_room"} <= {decision["reason"] for decision in short[0]}
