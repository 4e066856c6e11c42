import pytest

from tests.executor.scripted import Script
from tests.running import embedded, live, site

__all__ = ["embedded", "live", "site"]


@pytest.fixture
async def script(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    async with Script(tmp_path) as script:
        yield script


@pytest.fixture
async def joined(script):
    async with script.executor():
        await script.welcome()
        yield script
