"""Worked examples of a job's past."""

import pytest

from moorage_engine.state import State
from moorage_schemas import limits
from moorage_views import answers
from moorage_views.errors import BadQuestion, NotFound
from tests.simulating import event, job, node, queue


def entry_of(answer, kind):
    (entry,) = [entry for entry in answer["history"] if entry["type"] == kind]
    return entry


@pytest.fixture
def reclaimed(journal_of):
    return journal_of(
        node("n1", gpu=8),
        queue("vision", quota={"gpu": 4}),
        queue("speech", quota={"gpu": 4}),
        job("talk", 0, gpu=6, queue="speech", user="bob", duration=500, stop_time=20, run={"env": {"KEY": "s3cret"}}),
        job("see", 100, gpu=4, queue="vision", user="ann", by="ci", duration=50),
        until=1000,
    )


def test_an_eviction_has_its_rule_its_figures_and_who_sent_the_job_behind_it(reclaimed):
    answer = reclaimed.explain("talk")
    evicted = entry_of(answer, "preempt")
    assert [evicted[key] for key in ("time", "reason", "for", "for_uid", "by")] == [100, "reclaim", "see", 2, "ci"]
    assert (evicted["figures"]["usage"], evicted["for_figures"]["size"]) == ({"gpu": 6}, {"gpu": 4})
    assert evicted["text"] == (
        "Evicted from n1 to make room for see, by reclaim: queue speech used 6 GPUs against a quota of 4, so it was "
        "borrowing; queue vision came to 4 GPUs against a quota of 4. Behind it: see was submitted by ci."
    )
    assert "It has been evicted once." in answer["summary"]
    assert "s3cret" not in str(answer)


def test_an_eviction_names_only_the_resources_that_were_borrowed(journal_of):
    quota = {"cpu": 8, "gpu": 4}
    answer = journal_of(
        node("n1", gpu=8, cpu=16),
        queue("vision", quota=quota),
        queue("speech", quota=quota),
        job("talk", 0, resources={"gpu": 6, "cpu": 2}, queue="speech"),
        job("see", 100, resources={"gpu": 4, "cpu": 1}, queue="vision"),
        until=100,
    ).explain("talk")
    assert entry_of(answer, "preempt")["text"].endswith(
        "queue speech used 6 GPUs against a quota of 4, so it was borrowing; "
        "queue vision came to 4 GPUs against a quota of 4, and 1 CPU against a quota of 8."
    )


def test_the_job_that_needed_the_room_is_told_who_made_it(reclaimed):
    answer = reclaimed.explain("see")
    kinds = ["submitted", "made_room", "reserve", "admit", "running", "finish"]
    assert [entry["type"] for entry in answer["history"]] == kinds
    assert answer["history"][0]["text"] == "Submitted by ci for ann to queue vision: 1 task of 4 GPUs."
    assert [(one["job"], one["uid"]) for one in entry_of(answer, "made_room")["victims"]] == [("talk", 1)]
    assert (answer["state"], answer["outcome"], answer["user"]) == ("finished", "succeeded", "ann")


def test_a_past_moment_has_the_state_and_the_history_of_then(reclaimed):
    assert [reclaimed.explain("talk", at=at)["state"] for at in (50, 101)] == ["running", "waiting"]
    assert [entry["type"] for entry in reclaimed.explain("talk", at=50)["history"]] == ["submitted", "admit", "running"]
    with pytest.raises(NotFound, match="had not been submitted by then"):
        reclaimed.explain("see", at=50)


def test_a_quota_change_that_sets_an_eviction_off_is_named_before_the_earlier_submission(journal_of):
    answer = journal_of(
        node("n1", gpu=4),
        queue("vision"),
        queue("speech"),
        queue("other"),
        job("talk", 0, gpu=4, queue="speech"),
        job("see", 10, gpu=4, queue="vision", user="ann"),
        queue("other", 70, by="eve", weight=2),
        queue("vision", 70, by="root", quota={"gpu": 4}),
        until=70,
    ).explain("talk")
    evicted = entry_of(answer, "preempt")
    assert evicted["by"] == "root"
    assert evicted["text"].endswith(
        "Behind it: queue vision was set by root, to a quota of 4 GPUs; see was submitted by ann, 1m before."
    )


@pytest.mark.parametrize(
    ("cause", "kind", "reason", "words"),
    [
        (event("node.cordoned", node="n1", drain=True, reason="ECC"), "stop", "node_drained", "n1 was drained (ECC)"),
        (event("node.removed", node="n1"), "stop", "node_lost", "node n1 was removed"),
        (event("job.cancelled", job="a"), "finish", "cancelled", "Finished as cancelled"),
        (event("job.updated", job="a", time_limit=5), "stop", "time_limit", "its time limit of 5s had passed"),
        (event("job.updated", job="a", counts={"main": 1}), "resize", "count_lowered", "Shrank to 1 task"),
        (event("tasks.ended", tasks=[2], outcome="failed", exit_code=3), "stop", "task_failed", "with exit code 3"),
    ],
)
def test_a_decision_names_who_sent_the_event_behind_it(journal_of, cause, kind, reason, words):
    running = job("a", 0, gpu=1, count=2, min_count=1, elastic=True, user="ann", stop_time=3)
    answer = journal_of(node("n1", gpu=2), running, cause | {"time": 10, "by": "ops"}, until=20).explain("a")
    entry = entry_of(answer, kind)
    assert (entry["reason"], entry["by"]) == (reason, "ops")
    assert words in entry["text"]


def test_earlier_uses_of_a_name_are_kept_apart_even_within_one_step(journal_of):
    journal = journal_of(
        node("n1", gpu=1),
        job("a", 0, gpu=1, user="ann", duration=10),
        job("a", 10, gpu=1, user="bob", held=True),
        event("job.cancelled", 20, job="a"),
        job("a", 20, gpu=1, user="eve"),
        until=20,
    )
    first, second, last = (journal.explain("a", uid=uid) for uid in (1, 2, None))
    assert [(it["user"], it["outcome"]) for it in (first, second, last)] == [
        ("ann", "succeeded"),
        ("bob", "cancelled"),
        ("eve", None),
    ]
    assert [entry["type"] for entry in second["history"]] == ["submitted", "cancelled", "finish"]
    assert [entry["type"] for entry in last["history"]] == ["submitted", "admit", "running"]
    assert (last["uid"], last["earlier_uid"], journal.explain("a", at=15)["uid"]) == (3, 2, 2)
    with pytest.raises(NotFound, match="the last of that name has 3"):
        journal.explain("a", uid=9)


def test_a_job_that_the_state_has_forgotten_is_found(journal_of, monkeypatch):
    history_of = answers.History
    monkeypatch.setattr(answers, "History", lambda: history_of(State(finished_remembered=1)))
    journal = journal_of(node("n1", gpu=1), job("old", 0, gpu=1, duration=5), job("new", 0, gpu=1, duration=5))
    assert journal.explain("old")["summary"] == ["old succeeded at 00:00:05 UTC (5s ago)."]


def test_an_unknown_name_gets_the_nearest_of_many(journal_of):
    names = [f"{word}-{number}" for word in ("eval", "sweep", "train") for number in range(200)]
    journal = journal_of(*(job(name, 0, held=True) for name in [*names, "finetune"]))
    for wrong in ("finetnue", "vinetune"):
        with pytest.raises(NotFound, match=f'no job is named "{wrong}"; did you mean "finetune"'):
            journal.explain(wrong)
    with pytest.raises(NotFound, match=r'"zzz"$'):
        journal.explain("zzz")
    with pytest.raises(BadQuestion):
        journal.explain("x" * 300)


def test_a_long_history_keeps_its_beginning_and_its_end(journal_of):
    updates = [event("job.updated", time, job="a", priority=time) for time in range(1, 300)]
    answer = journal_of(job("a", 0), *updates).explain("a")
    assert [entry["time"] for entry in answer["history"]] == [*range(10), *range(110, 300)]
    assert answer["history_omitted"] == 300 - limits.EXPLAINED_HISTORY
