import asyncio
import json

import pytest

from moorage_journal.file_log import FileLog
from moorage_views.answers import Answers
from moorage_views.explaining import explain
from tests.running import embedded
from tests.simulating import simulate

__all__ = ["embedded"]


class Journal:
    def __init__(self, path):
        self.path = path

    def explain(self, job, at=None, uid=None):
        """As it comes over the wire."""

        async def ask():
            log = FileLog(self.path)
            try:
                return await explain(Answers(log), job, uid, None if at is None else str(at))
            finally:
                await log.close()

        return json.loads(json.dumps(asyncio.run(ask())))


@pytest.fixture
def journal_of(tmp_path):
    def record(*events, until=None):
        path = tmp_path / "journal.jsonl"
        path.write_bytes(b"".join(line + b"\n" for line in simulate(events, until).journal))
        return Journal(path)

    return record
