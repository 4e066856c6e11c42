import pytest

from tests.executor.scripted import Script
from tests.running import embedded, kill_processes_under, live, site

__all__ = ["embedded", "live", "site"]


@pytest.fixture
async def script(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "tasks"))  # marks what a failed test leaves running
    async with Script(tmp_path) as script:
        yield script
    kill_processes_under(tmp_path / "tasks")


@pytest.fixture
async def joined(script):
    async with script.executor():
        await script.welcome()
        yield script
