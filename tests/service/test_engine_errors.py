"""No error in the engine stops the scheduler. Each test plants one, and the journal verifies without it."""

from contextlib import aclosing

import pytest

from moorage_engine import decide, endings, facts, growth, offers
from moorage_engine.apply import _EFFECTS
from moorage_engine.index.whole import Index
from moorage_journal.sources import history_of, records_in_log
from moorage_scheduler import leader, precautions, steps
from moorage_views.listings import list_jobs
from moorage_views.view import View
from tests.service.leading import leading
from tests.service.talking import answered, assert_whole, decisions_until, job, node, of_type, send, until
from tests.simulating import verify


@pytest.fixture
def plant(monkeypatch):
    """Makes a function raise after it has done its work, so that the state is left half changed."""
    monkeypatch.setattr(precautions, "FIRST_PAUSE", 100)
    monkeypatch.setattr(precautions, "LONGEST_PAUSE", 400)

    def plant(owner, name, when):
        is_table = isinstance(owner, dict)
        real = owner[name] if is_table else getattr(owner, name)

        def faulty(*arguments):
            result = real(*arguments)
            if when(*arguments):
                raise ZeroDivisionError("planted")
            return result

        (monkeypatch.setitem if is_table else monkeypatch.setattr)(owner, name, faulty)

    return plant


def given(prefix):
    """Whether a call is about a job whose name begins so."""
    return lambda *arguments: any(str(getattr(each, "name", "")).startswith(prefix) for each in arguments)


def errors(said):
    return [(line["action"], line.get("job")) for line in said if line["log_level"] == "error"]


async def admitted(log, *names):
    return await decisions_until(log, lambda seen: set(names) <= set(of_type(seen, "admit", "job")))


async def reasons(log):
    return {row["job"]: row["reason"] for row in list_jobs(View(await history_of(log)), False)}


async def assert_verifies(log, monkeypatch):
    monkeypatch.undo()
    async with aclosing(records_in_log(log)) as records:
        verdict = verify([record async for record in records])
    assert verdict["first_difference"] is None
    assert verdict["decided_again"] == verdict["steps"]


async def test_an_error_on_one_job_holds_it_and_the_others_run(log, plant, said, monkeypatch):
    plant(offers, "best_start", given("poison"))
    await send(log, node("n"), job("before"), job("poison"), job("after"))
    async with leading(log):
        decisions = await admitted(log, "before", "after")
        assert of_type(decisions, "admit", "job") == ["before", "after"]
        assert of_type(decisions, "accept", "id").count("poison") == 1
        assert errors(said) == [("the job is held", "poison")]
        assert str(said[-1]["exc_info"]) == "planted"
        monkeypatch.undo()
        assert (await reasons(log))["poison"] == "engine_error"
        await send(log, {"type": "job.updated", "job": "poison", "held": False})
        assert_whole(await admitted(log, "poison"))
    await assert_verifies(log, monkeypatch)


async def test_a_holder_that_is_held_gives_up_its_reservation(sqlite_log, plant, said, monkeypatch):
    log, small = sqlite_log, {"resources": {"cpu": 2}}
    await send(log, node("n", **small), job("first", time_limit=1000), job("poison", **small))
    async with leading(log):
        await decisions_until(log, lambda seen: of_type(seen, "reserve", "job"))
        plant(offers, "best_start", given("poison"))
        await send(log, {"type": "job.updated", "job": "poison", "priority": -1}, job("next", priority=-2))
        assert of_type(await admitted(log, "next"), "unreserve", "reason") == ["engine_error"]
    assert errors(said) == [("the job is held", "poison")]
    await assert_verifies(log, monkeypatch)


async def test_a_running_job_that_cannot_be_grown_runs_on_at_its_size(sqlite_log, plant, said, monkeypatch):
    log, one = sqlite_log, {"resources": {"cpu": 1}}
    await send(log, node("n", **one), job("poison", elastic=True, count=2, min_count=1))
    async with leading(log):
        await admitted(log, "poison")
        plant(growth.starts, "grow", given("poison"))
        await send(log, node("m", **one))
        await answered(log, "set m")
        await send(log, job("next"))
        decisions = await admitted(log, "next")
    assert {decision["type"] for decision in decisions} == {"accept", "admit"}
    assert errors(said) == [("the job is held", "poison")]
    await assert_verifies(log, monkeypatch)


async def test_more_faulty_jobs_than_one_step_holds_are_all_held_in_the_end(sqlite_log, plant, said, monkeypatch):
    log, names = sqlite_log, [f"poison-{number}" for number in range(precautions.HOLDS_PER_STEP + 3)]
    plant(offers, "best_start", given("poison"))
    await send(log, node("n"), *map(job, names), job("good"))
    async with leading(log):
        await admitted(log, "good")
    await assert_verifies(log, monkeypatch)
    assert await reasons(log) == dict.fromkeys(names, "engine_error") | {"good": None}
    assert [name for action, name in errors(said) if action == "the job is held"] == names


@pytest.mark.parametrize(
    ("owner", "name", "when"),
    [
        (steps, "intake", lambda record, _: b"poison" in record),
        (_EFFECTS, facts.JobSubmitted, lambda _, event: event.job == "poison"),
        (steps, "encode", lambda fact, *_: isinstance(fact, facts.JobSubmitted) and fact.job == "poison"),
    ],
    ids=["parsing", "applying", "journaling"],
)
async def test_an_event_that_raises_is_rejected_and_leaves_no_trace(
    sqlite_log, plant, said, monkeypatch, owner, name, when
):
    log = sqlite_log
    plant(owner, name, when)
    await send(log, node("n"), job("before"), job("poison"), job("after"))
    async with leading(log):
        decisions = await admitted(log, "before", "after")
    (reject,) = (decision for decision in decisions if decision["type"] == "reject")
    assert (reject["reason"], reject["source"]) == ("engine_error", {"topic": "jobs", "offset": 1})
    assert reject.get("id") == (None if name == "intake" else "poison")
    assert of_type(decisions, "admit", "uid") == [1, 2]
    assert [action for action, _ in errors(said)] == ["the event is rejected"]
    await assert_verifies(log, monkeypatch)


@pytest.mark.parametrize(
    ("owner", "name"), [(decide, "make_passes"), (Index, "refresh")], ids=["in-a-pass", "in-the-indexes"]
)
async def test_an_error_that_is_no_jobs_pauses_deciding_until_its_cause_is_removed(
    sqlite_log, plant, said, monkeypatch, owner, name
):
    log, small = sqlite_log, {"resources": {"cpu": 2}}
    plant(owner, name, lambda index, *_: "bad" in index.state.nodes)
    await send(log, node("n", **small), job("first", time_limit=1000), job("holder", **small))
    async with leading(log):
        await decisions_until(log, lambda seen: of_type(seen, "reserve", "job"))
        await send(log, node("bad"))
        await until(lambda: len(errors(said)) > 1, "a second try")
    async with leading(log):  # A restart meets it too.
        await send(log, job("short", time_limit=1))
        decisions = await answered(log, "short")
        assert of_type(decisions, "admit", "job") == ["first"]
        assert of_type(decisions, "unreserve", "reason") == ["engine_error"]
        await send(log, {"type": "node.removed", "node": "bad"})
        assert of_type(await admitted(log, "short"), "reserve", "job") == ["holder", "holder"]
    assert ("deciding is paused", None) in errors(said)
    await assert_verifies(log, monkeypatch)


async def test_a_lease_whose_lapse_raises_keeps_no_other_from_lapsing(sqlite_log, plant, said, monkeypatch):
    log, one = sqlite_log, {"resources": {"cpu": 1}}
    plant(endings, "after_lost_node", given("poison"))
    await send(log, node("a", lease=0.2, **one), node("b", lease=0.2, **one), job("poison"), job("good"))
    async with leading(log):
        decisions = await decisions_until(log, lambda seen: of_type(seen, "stop", "job"))
    assert of_type(decisions, "stop", "job") == ["good"]
    assert errors(said) == [("the timer is ignored", None)]
    await assert_verifies(log, monkeypatch)


async def test_a_reload_that_misses_the_last_commit_ends_the_term_instead_of_forking_the_journal(
    sqlite_log, plant, said, monkeypatch
):
    log, read_history = sqlite_log, leader.read_history
    plant(offers, "best_start", given("poison"))
    await send(log, node("n"))
    async with leading(log):
        await answered(log, "set n")
        stale = [await history_of(log)]
        await send(log, job("before"))
        await answered(log, "before")

        async def lagging(log):
            return stale.pop() if stale else await read_history(log)

        monkeypatch.setattr(leader, "read_history", lagging)
        await send(log, job("poison"), job("after"))
        decisions = await admitted(log, "after")
    assert_whole(decisions)
    assert of_type(decisions, "accept", "id") == ["set n", "before", "poison", "after"]
    assert "no longer leading" in [line["event"] for line in said]
    await assert_verifies(log, monkeypatch)
