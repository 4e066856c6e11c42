"""A snapshot and the rest of the journal are as good as the whole journal."""

import dataclasses
import gc
import gzip
import json
import os
from base64 import b64decode
from collections import Counter, deque
from collections.abc import Set
from enum import Enum
from pathlib import Path
from types import FunctionType, ModuleType

import pytest

from moorage_engine import facts
from moorage_engine import state as engine_state
from moorage_engine.accounting import Ledger
from moorage_engine.decay import Average
from moorage_engine.decide import Engine
from moorage_engine.shapes import Constraint, Group, Shape, Shapes, Size
from moorage_engine.snapshot.capture import capture
from moorage_engine.snapshot.items import ITEMS
from moorage_engine.state import Attempt, FinishedJob, Job, Leaving, Node, Policy, Queue, Reservation, State, Task
from moorage_engine.vectors import Ask, Lanes
from moorage_engine.workload import Workload
from moorage_journal import snapshots
from moorage_journal.chain import Chain, sealed
from moorage_journal.codec import decode_item, encode_item
from moorage_journal.exports import contents_of_file, records_in_file
from moorage_journal.history import History
from moorage_journal.snapshots import BadSnapshot, pack, restore, unpack
from moorage_log.interface import Record
from moorage_scheduler.steps import Sequencer
from moorage_schemas import limits
from moorage_schemas.topics import Topic, topic_of
from tests.engine.histories import history as plain_history
from tests.engine.options import OPTIONS, with_options
from tests.simulating import event, job, node, simulate

GOLDEN_HEADS = {
    "export-1.jsonl": "a96a7992ff5f09ff5243f0a085fa077b1946c31656a5de2deac2cf4a16d090b4",
    "export-1-hardware.jsonl": "ed13594b2732deee7ec16cb4ffbfdf534a9980ffa9979f340aee41653bc2e129",
    "export-1-fair-share.jsonl": "c11bf746651a53b177ae77d01c3dbcea697284a54d8982914c37fd36d04f319e",
}
SEEDS = int(os.environ.get("MOORAGE_TEST_SEEDS", "16"))

# Every field of the state: those that `capture` saves, and those that `restore` works out again.
FIELDS = {
    State: (
        "seq last_uid last_task last_node policy lanes nodes absent_nodes queues jobs finished ids_by_age step time "
        "workload",
        "shapes total cluster in_quotas in_keeps jobs_by_queue tasks holders ids changes",
    ),
    Policy: ("reserve_after start_timeout resize_cooldown rebalance usage_half_life topology_levels placement", ""),
    Workload: ("submissions due counts mix", ""),
    Average: ("sums", "level era"),
    Lanes: ("names flavors shares_gpus", "_numbers plenty flavored"),
    Ledger: (
        "",
        "size free held reserved by_rank promised claimed committed timed freed_at _starting_at stopping stops",
    ),
    Node: ("spec number present lapsed cordon ports bad_devices", "name tasks devices required_by counted"),
    Queue: (
        "spec past",
        "name parent children path limits quota named owed quota_as_limit keep keepers users user_limited terms",
    ),
    Shapes: ("", "_lanes _by_key"),
    Shape: ("groups topology", "key counts min_counts jobs known least full asked base _variants _lanes"),
    Group: ("name count min_count resources constraint", "gpus ask counted flavor"),
    Constraint: ("selector tolerations required_node flavors topology domain", "in_parts"),
    Job: (
        "name uid queue user shape runs priority held held_for_error time_limit grace retries elastic preemptible "
        "required_node submitted waiting_since phase cancelled displaced attempts failures back_offs attempt killed_at "
        "reservation",
        "end",
    ),
    Attempt: (
        "admitted leader leader_node port deadline promised_end admitted_tasks counts resized grows_from succeeded "
        "tasks leaving stop",
        "queue unstarted books live nodes",
    ),
    Task: ("id group rank node devices started leaving", "job room"),
    Leaving: ("uid end killed_at", "job nodes"),
    Reservation: ("announcement", "job queue size claim rank start_by start end plan devices ledgers claimed"),
    FinishedJob: ("name uid queue user priority counts attempts submitted finished outcome reason", ""),
}


def random_history(seed):
    return with_options(seed, OPTIONS if seed % 4 == 1 else ()) if seed % 2 else plain_history(seed)


def fields_of(kind):
    return set(getattr(kind, "_fields", None) or vars(kind).get("__slots__") or vars(_SAMPLES[kind]))


_SAMPLES = {State: State(), Shapes: State().shapes}


def _of_a_shape(value, state):
    """Its variants are made as they are needed."""
    is_one = isinstance(value, Shape)
    return {"base": value.base.key, "_variants": None, "_lanes": value._lanes is state.lanes} if is_one else {}


def _in_brief(value, state):
    if isinstance(value, Average):  # It moves on to a new era only when it next changes.
        return value.level, value.sums and value.sums_at(state.time, state.policy.usage_half_life)
    return value.counts, value.ask.vector, value.shape.key


def everything_in(state):
    """Each field of each object, as plain values. It knows no field, so one that `restore` gets wrong shows."""
    names = {id(state.cluster): "cluster"}
    for queue in state.queues.values():
        names[id(queue.quota_as_limit)] = f"quota of {queue.name}"
        names |= {id(ledger): f"{user} in {queue.name}" for user, ledger in queue.users.items()}
    found, to_visit = {}, [("state", state)]

    def name_of(value):
        if isinstance(value, Reservation):
            return f"reservation of {value.job.name}"
        own = names.get(id(value)) or next(getattr(value, key) for key in ("name", "id", "uid") if hasattr(value, key))
        return f"{type(value).__name__} {own}"

    def plain(value):
        if value is None or isinstance(value, int | str | range | facts.Fact | FinishedJob):
            return value
        if isinstance(value, Ledger | Job | Task | Leaving | Reservation):
            to_visit.append((name_of(value), value))
            return name_of(value)
        if isinstance(value, dict):
            items = +value if isinstance(value, Counter) else value
            return {repr(plain(key)): plain(item) for key, item in items.items()}
        if isinstance(value, Average | Size):
            return _in_brief(value, state)
        if isinstance(value, list | tuple | deque):
            return [plain(item) for item in value]
        return value if isinstance(value, Set) else value.vector if isinstance(value, Ask) else described(value)

    def described(value):
        keys = [key for kind in type(value).__mro__[:-1] for key in fields_of(kind) if key != "changes"]
        values = {key: getattr(value, key, None) for key in keys}
        if isinstance(value, Queue):  # An empty ledger means the same as none.
            values["users"] = {user: each for user, each in value.users.items() if each.held or each.reserved}
        values |= _of_a_shape(value, state)
        return {key: plain(item) for key, item in values.items()}

    while to_visit:
        name, value = to_visit.pop()
        if name not in found:
            found[name] = described(value)
    tasks = [list(each.tasks) for each in (state, *state.nodes.values())]
    return found | {"orders": [list(state.jobs), list(state.nodes), list(state.absent_nodes), tasks]}


def history_of(records, history=None):
    history = history or History()
    for record in records:
        history.take(record)
    return history


def through_a_snapshot(history):
    return restore(unpack(pack(history.state, history.chain)))


@pytest.mark.parametrize("kind", FIELDS, ids=lambda kind: kind.__name__)
def test_the_snapshot_knows_every_field_of_the_state(kind):
    known = set(" ".join(FIELDS[kind]).split())
    assert fields_of(kind) == known, "save it or work it out in moorage_engine/snapshot/, and then list it in FIELDS"


def test_the_snapshot_knows_every_class_of_the_state():
    classes = {each for each in vars(engine_state).values() if getattr(each, "__module__", "") == State.__module__}
    unknown = {each for each in classes if isinstance(each, type) and not issubclass(each, Enum)} - FIELDS.keys()
    assert unknown == {engine_state.Changes}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_snapshot_and_the_rest_give_the_state_of_the_whole_journal(seed):
    journal = simulate(random_history(seed)).journal
    whole, restored = History(), []
    for number, record in enumerate(journal, 1):
        whole.take(record)
        restored.append(through_a_snapshot(whole))
        if number % 3 == seed % 3:
            assert everything_in(restored[-1].state) == everything_in(whole.state), number
    expected = list(capture(whole.state))
    for history in restored:
        history_of(journal[history.step :], history)
        assert (history.head, list(capture(history.state))) == (whole.head, expected)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_scheduler_that_restarts_from_a_snapshot_after_every_step_decides_the_same(seed):
    def restart(simulation, step):
        decider, chain = simulation.decider, Chain()
        chain.step, chain.time = step.number, step.time
        state = restore(unpack(pack(decider.state, chain))).state
        watchdog = decider._watchdog  # Its timers would begin afresh, which has nothing to do with snapshots.
        watchdog._state = decider.state = state
        for uid, (since, starting) in watchdog._starting.items():
            watchdog._starting[uid] = since, state.jobs[starting.name]
        decider.engine = Engine(state)

    events = random_history(seed)
    assert simulate(events, after_step=restart).journal == simulate(events).journal


def test_the_golden_snapshots_open_and_give_the_state_of_their_journal():
    seen = set()
    for name, head in GOLDEN_HEADS.items():
        golden, whole = Path(__file__).with_name(name), History()
        for content in contents_of_file(golden):
            if isinstance(content, bytes):
                whole.take(content)
                continue
            snapshot = unpack(content)
            snapshot.expect_at(whole.chain)
            last = restore(snapshot)
            assert everything_in(last.state) == everything_in(whole.state)
            seen |= set(fields_set_in([decode_item(line) for line in gzip.decompress(snapshot.data).splitlines()]))
        assert history_of(list(records_in_file(golden))[last.step :], last).head == whole.head == head
    assert {kind for kind, _ in seen} >= set(ITEMS.values())
    assert seen == {(kind, field.name) for kind, _ in seen for field in dataclasses.fields(kind)}


def fields_set_in(values):
    for value in values:
        if type(value).__module__.endswith(".items"):
            for field in dataclasses.fields(value):
                if (inner := getattr(value, field.name)) is not None:
                    yield type(value), field.name
                    yield from fields_set_in(inner if isinstance(inner, list) else [inner])


def test_a_snapshot_holds_plain_facts_in_their_own_units_and_opens_with_gzip():
    events = [node("n", cpu="1500m", memory="1Ki"), job("j", 2.5, cpu=0.5, time_limit="1m", id="x")]
    history = history_of(simulate(events, until=3).journal)
    (part,) = map(json.loads, pack(history.state, history.chain))
    items = {item["type"]: item for item in map(json.loads, gzip.decompress(b64decode(part["data"])).splitlines())}
    assert (part["step"], part["head"], part["time"]) == (history.step, history.head, 2.5)
    assert items["node"]["spec"]["resources"] == {"cpu": 1.5, "memory": 1024}
    assert items["shape"]["groups"][0]["resources"] == {"cpu": 0.5}
    assert (items["job"]["time_limit"], items["job"]["attempt"]["deadline"], items["ids"]["ids"]) == (60, 62.5, ["x"])


def test_a_job_led_from_a_node_that_the_cluster_has_forgotten_is_restored(monkeypatch):
    events = [node("a", cpu=1), node("b", cpu=1), job("j", cpu=1, count=2, min_count=1, elastic=True)]
    journal = simulate([*events, event("node.removed", 1, node="a")], until=2).journal
    monkeypatch.setattr(limits, "NODES", 0)
    history = history_of(journal)
    assert (history.state.jobs["j"].attempt.leader_node.name, history.state.absent_nodes) == ("a", {})
    assert list(capture(through_a_snapshot(history).state)) == list(capture(history.state))


@pytest.fixture
def parts(monkeypatch):
    monkeypatch.setattr(snapshots, "PART_BYTES", 150)
    history = history_of(simulate([node("n", cpu=1), job("j")]).journal)
    return pack(history.state, history.chain)


def test_any_changed_byte_and_any_lost_or_misplaced_part_is_noticed(parts):
    assert len(parts) > 2
    assert list(restore(unpack(parts)).state.jobs) == ["j"]
    damaged = [parts[::-1], [*parts, parts[-1]], []]
    for number, part in enumerate(parts):
        others = [[], *([part[:at] + bytes([part[at] ^ 1]) + part[at + 1 :]] for at in range(len(part)))]
        damaged += [[*parts[:number], *other, *parts[number + 1 :]] for other in others]
    for each in damaged:
        with pytest.raises(BadSnapshot):
            unpack(each)


def test_a_snapshot_of_a_newer_release_is_not_misread(parts):
    with pytest.raises(BadSnapshot, match="has format 2, and this release reads format 1"):
        unpack([sealed("0" * 64, b'{"snapshot":2')[0]])
    snapshot = unpack(parts)
    lines = gzip.decompress(snapshot.data)
    for data in (lines + b'{"type":"flavor"}\n', lines.replace(b'"held":', b'"frozen":true,"held":')):
        with pytest.raises(BadSnapshot, match="this release cannot read"):
            restore(snapshot._replace(data=gzip.compress(data)))


def objects_reached_from(root):
    seen, to_visit = {}, [root]
    while to_visit:
        value = to_visit.pop()
        if id(value) not in seen and not isinstance(value, type | ModuleType | FunctionType):
            seen[id(value)] = value
            to_visit += gc.get_referents(value)
    return len(seen) + sum(len(each) for each in seen.values() if isinstance(each, list | dict | set | deque))


def test_memory_and_snapshots_do_not_grow_with_the_jobs_that_have_finished(monkeypatch):
    monkeypatch.setattr(limits, "IDS_REMEMBERED", 50)
    history, follower = History(State(finished_remembered=50)), History(State(finished_remembered=50))
    sequencer = Sequencer(history, 0)

    def step(now, *events):
        records = [Record(topic_of(each["type"]), 0, None, json.dumps(each).encode()) for each in events]
        journal = [each.value for each in sequencer.step(records, now * 1000, True) if each.topic is Topic.JOURNAL]
        history_of(journal, follower)

    def sizes_after(rounds):
        for now in rounds:
            names = [f"j{now}-{number}" for number in range(10)]
            step(
                now, *(job(name, cpu=1 + now / 1000, time_limit=10**6 - now, id=name, user=name[-1]) for name in names)
            )
            while history.state.tasks:
                step(now, event("tasks.ended", tasks=list(history.state.tasks), outcome="succeeded"))
        assert not history.state.jobs
        saved = sum(len(encode_item(item)) for item in capture(history.state))
        return objects_reached_from(sequencer), objects_reached_from(follower), saved

    step(0, node("n", cpu=8), event("queue.set", queue="default", user_limit={"cpu": 4}))
    early, late = sizes_after(range(50)), sizes_after(range(50, 200))
    assert all(after < before * 1.25 for before, after in zip(early, late, strict=True)), (early, late)
