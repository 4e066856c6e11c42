import gc

import pytest

from moorage_log.address import open_log


@pytest.fixture
async def opened(cluster):
    """Opens logs, and closes them after the test."""
    logs = []

    def open_one(address, name=cluster):
        logs.append(open_log(str(address), name))
        return logs[-1]

    yield open_one
    for log in logs:
        await log.close()


@pytest.fixture
def complaints(caplog):
    """What libraries have logged in this test, with what asyncio says only once an object is collected."""
    gc.collect()

    def so_far():
        gc.collect()
        return caplog.messages

    return so_far
