"""A scheduler in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager

from moorage_scheduler.service import run_scheduler
from tests.service.talking import until


@asynccontextmanager
async def leading(log):
    stop, ready = asyncio.Event(), asyncio.Event()
    running = asyncio.create_task(run_scheduler(log, stop, ready))
    try:
        await until(lambda: ready.is_set() or running.done(), "the scheduler to lead")
        if running.done():
            running.result()
        yield running
    finally:
        stop.set()
        await asyncio.wait_for(running, 30)
