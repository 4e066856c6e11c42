"""Journals and snapshots, put into a real log as a leader would."""

import sqlite3
from contextlib import closing

from moorage_journal.history import History
from moorage_journal.shelf import Shelf
from moorage_journal.snapshots import pack
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic
from tests.simulating import job, node, simulate


def journal_of(steps, name="j"):
    """After the first, each step submits a job."""
    jobs = [job(f"{name}{step}", step, cpu=1, held=True) for step in range(2, steps + 1)]
    return simulate([node("n", cpu=5), *jobs]).journal


async def store(log, journal, snapshots_at=()):
    await log.prepare()
    writer, history = await log.writer(), History()
    try:
        for record in journal:
            await writer.commit([Outgoing(Topic.JOURNAL, None, record)])
            before = history.step
            history.take(record)
            if before < history.step and history.step in snapshots_at:
                await (await Shelf.read(log)).store(history.step, pack(history.state, history.chain), writer.commit)
    finally:
        await writer.close()
    return history


def query(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def damage(path, key):
    """Change one byte of the snapshots topic's record with this key."""
    ((value,),) = query(path, "SELECT value FROM records WHERE topic = 'snapshots' AND key = ?", key)
    middle = len(value) // 2
    damaged = value[:middle] + bytes([value[middle] ^ 1]) + value[middle + 1 :]
    query(path, "UPDATE records SET value = ? WHERE topic = 'snapshots' AND key = ?", damaged, key)
