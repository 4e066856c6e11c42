"""The metrics behind the alerts, with the trouble planted in services that run in the test's own process."""

import pytest

from moorage_engine import decide
from moorage_log.address import open_log
from moorage_log.interface import Unreachable
from moorage_metrics import scheduler
from moorage_metrics.server import metrics_served
from moorage_scheduler.plain_feed import PlainFeed
from moorage_views.answers import Answers
from moorage_views.metrics import ClusterMetrics
from tests.service.leading import leading
from tests.service.talking import answered, job, node, send, until


@pytest.fixture
async def log(tmp_path):
    log = open_log(str(tmp_path / "log.sqlite"), "moorage")
    yield log
    await log.close()


def value(name, **labels):
    return scheduler.REGISTRY.get_sample_value(f"moorage_scheduler_{name}", labels)


def failing(error):
    def fail(*_):
        raise error

    return fail


async def test_an_error_in_the_engine_is_counted_and_its_pause_shown(log, monkeypatch):
    async with leading(log):
        errors = value("engine_errors_total")
        with monkeypatch.context() as planted:
            planted.setattr(decide, "make_passes", failing(ZeroDivisionError()))
            await send(log, node("n"))
            await until(lambda: value("deciding_paused") == 1, "the pause")
        assert value("engine_errors_total") > errors
        await until(lambda: value("deciding_paused") == 0, "deciding to go on")


async def test_a_scheduler_without_its_log_does_not_lead_and_says_why(log, monkeypatch):
    async with leading(log):
        with monkeypatch.context() as planted:
            planted.setattr(log, "end", failing(Unreachable("away")))
            await until(lambda: (value("waiting_for_log"), value("leading")) == (1, 0), "the outage")
        await until(lambda: (value("waiting_for_log"), value("leading")) == (0, 1), "the next term")


async def test_inputs_that_the_leader_has_not_taken_are_unread(log, monkeypatch):
    await send(log, job("a"), job("b"), job("c"))

    async def resume_after_them(feed, offsets, resume=PlainFeed.resume):
        await resume(feed, {topic: await log.end(topic) for topic in offsets})

    monkeypatch.setattr(PlainFeed, "resume", resume_after_them)
    with metrics_served("127.0.0.1", 0, scheduler.REGISTRY):
        async with leading(log):
            await until(lambda: value("unread_inputs", topic="jobs") == 3, "three unread jobs")
    assert value("unread_inputs", topic="jobs") is None


async def test_the_gateway_keeps_its_last_figures_through_an_outage(log, monkeypatch):
    async with leading(log):
        await send(log, job("a"))
        await answered(log, "a")
    monkeypatch.setattr("moorage_views.metrics._REST", 0)
    monkeypatch.setattr("moorage_views.metrics._PATIENCE", 60)
    metrics = ClusterMetrics(Answers(log))

    async def gauges():
        lines = (await metrics.exposition()).decode().splitlines()
        return [line for line in lines if line.startswith(("moorage_cluster", "moorage_demand"))]

    before = await gauges()
    assert "moorage_demand_gangs 1.0" in before
    with monkeypatch.context() as planted:
        planted.setattr(log, "end", failing(Unreachable("away")))
        assert await gauges() == before
    assert await gauges() != before
    await metrics.close()
