"""The executor waits for a log that is away, and its tasks run on."""

import asyncio

import pytest
from structlog.testing import capture_logs

from moorage_log.address import open_log
from moorage_log.interface import Denied, Unreachable, Unsafe
from tests.executor.scripted import admit, all_before_is_done, eventually, task
from tests.running import is_alive


class Fickle:
    """A real log, or a reader of it, whose calls fail while `error` is set."""

    def __init__(self, real, log=None):
        self._real, self._log = real, log or self
        self.error = None
        self.failed = []

    def __getattr__(self, name):
        real = getattr(self._real, name)

        async def call(*arguments):
            if self._log.error:
                self._log.failed.append(name)
                raise self._log.error
            result = await real(*arguments)
            return Fickle(result, self) if name == "reader" else result

        return call if name in ("append", "start", "end", "reader", "read") else real


@pytest.fixture
def log(script):
    return Fickle(open_log(script.address, "test"))


def about_the_log(said):
    return [line["event"] for line in said if "the log" in line["event"]]


@pytest.mark.parametrize("error", [Unreachable("away"), Denied("an old password")])
async def test_it_says_so_once_and_then_reports_what_ended_and_obeys_what_was_decided(script, log, tmp_path, error):
    waits = f"echo $$; until [ -e {tmp_path}/go ]; do sleep 0.02; done; exit 3"
    with capture_logs() as said:
        async with script.executor(log, lease=0.3):
            await script.welcome(task(1, waits), lasting := task(2, "echo $$; exec sleep 600"))
            pid = int(await script.first_line_of(lasting))
            log.error = error
            await eventually(lambda: min(map(log.failed.count, ("append", "reader"))) >= 2, "several attempts")
            (tmp_path / "go").touch()
            await script.decide(admit(task(3, ["true"])))
            await eventually(lambda: any(line["event"] == "task ended" for line in said), "the task's end")
            log.error = None
            assert await script.ending_of(1) == {"outcome": "failed", "exit_code": 3}
            assert (await script.ending_of(3))["outcome"] == "succeeded"
            assert is_alive(pid)
    assert about_the_log(said) == ["waiting for the log; tasks run on", "the log is back"]


async def test_an_executor_that_is_restarted_during_an_outage_waits_too(script, log):
    async with script.executor():
        await script.welcome()
        await all_before_is_done(script, 998)
    log.error = Unreachable("away")
    async with script.executor(log):
        await eventually(lambda: len(log.failed) >= 2, "several attempts")
        log.error = None
        await script.welcome()
        await all_before_is_done(script)


async def test_an_error_that_ends_the_executor_leaves_its_node_and_tasks_to_the_next(script, log):
    lasting = task(1, "echo $$; exec sleep 600")

    async def fail():
        async with script.executor(log):
            await script.welcome(lasting)
            await script.first_line_of(lasting)
            await all_before_is_done(script, 998)
            log.error = Unsafe("the topic was cut")
            await asyncio.wait([script.running])

    with pytest.raises(Unsafe):
        await fail()
    async with script.executor():
        await script.welcome(lasting)
        await all_before_is_done(script)
        assert is_alive(int(script.output_of(lasting)))
        assert script.sent("node.removed") == []
