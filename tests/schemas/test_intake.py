import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_engine import facts
from moorage_journal.history import History
from moorage_log.interface import Record
from moorage_scheduler import intake as intake_module
from moorage_scheduler.intake import intake
from moorage_scheduler.steps import Sequencer
from moorage_schemas import limits
from moorage_schemas.events import EVENTS
from moorage_schemas.topics import topic_of
from tests.simulating import verify


def take(event, topic=None):
    return intake(event if isinstance(event, bytes) else json.dumps(event).encode(), facts.Source(topic, 7))


def submission(**fields):
    return {"type": "job.submitted", "job": "a", "id": "e1"} | fields


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def test_a_submission_has_its_defaults_filled_in():
    assert take(submission(resources={"cpu": "500m"}, user=None)) == facts.JobSubmitted(
        id="e1",
        job="a",
        queue="default",
        priority=0,
        held=False,
        grace=30_000,
        retries=0,
        labels="{}",
        groups=[facts.Group("main", {"cpu": 500}, 1, {}, [], "{}", min_count=1)],
    )


def test_the_run_of_a_group_is_laid_over_that_of_its_job():
    groups = [{"name": "head", "run": {"command": "b"}}, {"name": "worker"}]
    head, worker = take(submission(run={"command": "a", "workdir": "/w"}, groups=groups)).groups
    assert json.loads(head.run) == {"command": "b", "workdir": "/w"}
    assert json.loads(worker.run) == {"command": "a", "workdir": "/w"}


@pytest.mark.parametrize(
    ("record", "reason", "cause"),
    [
        (b"", "malformed", "empty"),
        (b"hello", "malformed", "not JSON"),
        (b'{"type": "\xff"}', "malformed", "not UTF-8"),
        (b'{"job": "\\ud800"}', "malformed", "not JSON"),
        (b"[1]", "malformed", "must be a JSON object"),
        (b"[" * 100_000, "too_large", "nested too deeply"),
        (b'{"count": 1e999}', "invalid_value", "too large"),
        (b"{}", "unknown_type", 'no "type"'),
    ],
    ids=lambda value: None if isinstance(value, str) else "",
)
def test_a_record_that_is_no_event_is_rejected_with_its_cause(record, reason, cause):
    rejection = take(record)
    assert (rejection.reason, rejection.source.offset) == (reason, 7)
    assert cause in rejection.message


@pytest.mark.parametrize(
    ("fields", "reason", "cause"),
    [
        ({"type": "job.submited"}, "unknown_type", 'did you mean "job.submitted"?'),
        ({"type": "job.start_timed_out"}, "unknown_type", "job.start_timed_out"),
        ({"type": ["x"]}, "unknown_type", "unknown type"),
        ({"prority": 3}, "unknown_field", 'unknown field "prority"; did you mean "priority"?'),
        (
            {"groups": [{"name": "g", "Count": 2}]},
            "unknown_field",
            'groups[0]: unknown field "Count"; did you mean "count"?',
        ),
        ({"resources": {"cpu": -1}}, "invalid_value", "resources.cpu: the quantity -1 is negative"),
        ({"resources": {"cpu": 10**40}}, "invalid_value", "too large"),
        ({"resources": {"cpu": float("nan")}}, "malformed", "NaN"),
        ({"resources": {"gpu": 1.5}}, "invalid_value", "whole number of devices"),
        ({"count": True}, "invalid_value", "count"),
        ({"count": limits.TASKS_PER_JOB + 1}, "invalid_value", "32768"),
        ({"count": 2, "min_count": 3}, "invalid_value", "above count"),
        ({"count": 2, "groups": [{"name": "g"}]}, "invalid_value", '"count" stands beside "groups"'),
        ({"groups": [{"name": "g"}, {"name": "g"}]}, "invalid_value", 'two groups are named "g"'),
        ({"groups": []}, "invalid_value", "groups"),
        ({"time_limit": 0}, "invalid_value", "time_limit"),
        ({"queue": "a\x1b[2J"}, "invalid_value", "control character"),
        ({"queue": "q" * 254}, "invalid_value", "too long"),
        ({"v": 2}, "unsupported", "upgrade the scheduler"),
        ({"run": {"x": nested(limits.NESTING - 1)}}, "too_large", "nested too deeply"),
        ({"run": {"x": "x" * limits.EVENT_BYTES}}, "too_large", "too large"),
        ({"count": 32_768, "resources": {"gpu": 512}}, "too_large", "the job is too large"),
        ({"count": 1000, "run": {"x": "x" * 100_000}}, "too_large", "over all tasks"),
    ],
)
def test_an_invalid_event_is_rejected_with_its_cause_its_id_and_its_job(fields, reason, cause):
    rejection = take(submission(**fields))
    assert (rejection.reason, rejection.id, rejection.job) == (reason, "e1", "a")
    assert cause in rejection.message


def test_a_whole_number_may_be_written_with_a_point():
    assert take(submission(count=2.0, priority=-1.0, retries=3.0)) == take(submission(count=2, priority=-1, retries=3))
    assert take(submission(count=2.5)).reason == "invalid_value"


def test_an_event_at_the_limit_of_nesting_is_taken():
    assert isinstance(take(submission(run={"x": nested(limits.NESTING - 2)})), facts.JobSubmitted)


def test_an_event_on_the_wrong_topic_is_rejected():
    assert take(submission(), "nodes").reason == "wrong_topic"
    assert isinstance(take(submission(), "jobs"), facts.JobSubmitted)


NODE = {"type": "node.set", "node": "n", "resources": {}}
QUEUE = {"type": "queue.set", "queue": "q"}
POLICY = {"type": "policy.set"}


def test_a_minimum_is_the_count_unless_it_is_given():
    assert take(submission(elastic=False, preemptible=True, count=2, min_count=2)) == take(submission(count=2))
    assert take(submission(count=2, min_count=1)).groups[0].min_count == 1
    assert take(submission(groups=[{"name": "g", "count": 3, "min_count": 2}])).groups[0].min_count == 2


@pytest.mark.parametrize(
    ("event", "field", "given", "journaled"),
    [
        (submission(), "elastic", True, True),
        (submission(), "preemptible", False, False),
        (submission(), "required_node", "n", "n"),
        ({"type": "job.updated", "job": "a"}, "counts", {"main": 2}, {"main": 2}),
        ({"type": "node.cordoned", "node": "n"}, "drain", True, True),
        (QUEUE, "quota", {"gpu": 8}, {"gpu": 8000}),
        (QUEUE | {"quota": {"cpu": 1}}, "keep", {"cpu": "500m"}, {"cpu": 500}),
        (QUEUE, "user_limit", {"gpu": 2}, {"gpu": 2000}),
        (QUEUE, "preempt", "never", "never"),
        (QUEUE, "reclaim", "lower_priority", "lower_priority"),
        (QUEUE, "min_runtime", "1m", 60_000),
        (QUEUE, "allow_required_node", True, True),
        (POLICY, "resize_cooldown", 5, 5000),
    ],
)
def test_a_field_about_sizes_quotas_or_eviction_reaches_the_engine(event, field, given, journaled):
    assert getattr(take(event | {field: given}), field) == journaled


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (submission(min_count=0), "min_count"),
        (submission(groups=[{"name": "g", "count": 2, "min_count": 3}]), "above count"),
        (submission(required_node="a/b"), "required_node"),
        ({"type": "job.updated", "job": "a", "counts": {}}, "changes nothing"),
        ({"type": "job.updated", "job": "a", "counts": {"main": 0}}, "counts.main"),
        (QUEUE | {"quota": {"gpu": -1}}, "quota.gpu"),
        (QUEUE | {"preempt": "any"}, "preempt"),
    ],
)
def test_a_bad_value_of_such_a_field_is_rejected(event, cause):
    rejection = take(event)
    assert (rejection.reason, cause in rejection.message) == ("invalid_value", True), rejection


FIELDS = sorted({field for model in EVENTS.values() for field in model.model_fields} - {"type"})
WORDS = st.sampled_from(["a", "n", "default", "cpu", "gpu", "failed", "1h", "", "name", "count"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
VALID = [
    NODE | {"resources": {"cpu": 2, "gpu": 2}},
    QUEUE,
    POLICY,
    {"type": "job.submitted", "job": "a"},
    NODE | {"resources": {"gpu": 2}, "labels": {"n": "a"}, "flavor": "a", "bad_devices": [1]},
    QUEUE | {"queue": "default", "quota": {"gpu@a": 1}},
    {"type": "job.submitted", "job": "n", "resources": {"gpu": 0.5}, "flavors": ["a"], "topology": {"required": "n"}},
    {"type": "job.updated", "job": "a", "priority": 1},
    {"type": "job.cancelled", "job": "a"},
    {"type": "node.removed", "node": "n"},
    {"type": "tasks.ended", "tasks": [1], "outcome": "failed"},
]
ANY_EVENT = st.builds(dict.__or__, st.sampled_from(VALID), st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=1))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(ANY_EVENT, max_size=8))
def test_no_input_stops_the_scheduler(events):
    sequencer, journal = Sequencer(History(), 0), []
    for offset, event in enumerate([*events, {"type": "policy.set", "id": "the last one"}]):
        record = Record(topic_of(event["type"]), offset, None, json.dumps(event).encode())
        outgoing = sequencer.step([record], offset, True)
        journal += [item.value for item in outgoing if item.topic == "journal"]
    assert any(json.loads(item.value).get("id") == "the last one" for item in outgoing)
    assert verify(journal)["ok"]


@pytest.mark.parametrize("common", [{}, {"count": 32_768, "resources": {"gpu": 8}}, {"prority": 1}, {"user": "é"}])
@pytest.mark.parametrize(
    "own",
    [
        *({field: value} for field in ("job", "id") for value in ("b", "", " b", "é", "b\n", "b" * 254, 7, None)),
        *({field: value} for field in ("run", "labels") for value in ({"a": [1.0]}, {"a": "é" * 1000}, [], None)),
        {"run": {"a": "b" * 5000}},
    ],
)
def test_a_submission_like_an_earlier_one_is_taken_as_if_it_were_the_first(common, own, monkeypatch):
    take(submission(**common))
    quickly = take(submission(**common, **own))
    monkeypatch.setattr(intake_module, "_like_an_earlier_one", lambda _: None)
    assert quickly == take(submission(**common, **own))
