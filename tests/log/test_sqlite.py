"""What only a file can get wrong."""

import asyncio
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from moorage_log.interface import LogError, Outgoing, Record, Unreachable, Unsafe
from moorage_log.sqlite import file as sqlite_file
from moorage_log.sqlite import log as sqlite_log
from moorage_schemas.topics import Topic
from tests.log.reading import read_all, values
from tests.running import Site
from tests.waiting import wait_until

GOLDEN = Path(__file__).with_name("format-1.sqlite")
JOB = Outgoing(Topic.JOBS, None, b"a")

PROGRAM = """
import asyncio, sys
from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.topics import Topic

async def append(log, name, count):
    for number in range(int(count)):
        await log.append([Outgoing(Topic.JOBS, None, f"{name} {number}".encode())])

async def wait(log):
    await (await log.reader(Topic.JOBS, 0)).read(300)

print("ready", flush=True)
sys.stdin.read()
path, cluster, action, *arguments = sys.argv[1:]
asyncio.run(globals()[action](open_log(path, cluster), *arguments))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "log.sqlite"


def start(*arguments):
    """A process that is loaded, and begins when its input is closed."""
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
    return process


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


async def test_reading_creates_nothing(opened, path):
    log = opened(path)
    reader = await log.reader(Topic.JOBS, await log.end(Topic.JOBS))
    assert await reader.read(0.05) == []
    assert not path.parent.exists()


async def test_the_files_are_their_owners_alone(opened, path):
    await opened(path).append([JOB])
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in path.parent.iterdir()}
    assert modes == {"log.sqlite": 0o600, "log.sqlite-wal": 0o600, "log.sqlite-shm": 0o600}


async def test_an_empty_file_becomes_a_log(opened, tmp_path):
    path = tmp_path / "with space?#%.db"
    path.touch()
    assert await opened(path).end(Topic.JOBS) == 0
    assert await opened(path).append([JOB]) == [0]
    assert execute(path, "PRAGMA journal_mode") == [("wal",)]


async def test_a_file_of_format_1_is_read_and_continued(opened, tmp_path):
    log = opened(shutil.copy(GOLDEN, tmp_path), "golden")
    assert await read_all(log, Topic.JOBS) == [Record(Topic.JOBS, 0, None, b"one"), Record(Topic.JOBS, 1, b"k", b"")]
    await (await log.writer()).commit([Outgoing(Topic.JOURNAL, None, b"step 2")])
    assert await values(log, Topic.JOURNAL) == [b"step 1", b"step 2"]
    assert await values(opened(log.address, "other"), Topic.JOBS) == [b"\xff"]


async def test_new_files_still_have_the_layout_of_format_1(opened, path, tmp_path):
    await opened(path).prepare()
    golden = shutil.copy(GOLDEN, tmp_path)
    for query in ("SELECT sql FROM sqlite_master", "PRAGMA user_version", "PRAGMA application_id"):
        assert execute(path, query) == execute(golden, query)


def as_text(path):
    path.write_text("These are somebody's notes.\n" * 50)


def as_foreign(path):
    execute(path, "CREATE TABLE notes (text)")


def as_newer(path):
    shutil.copy(GOLDEN, path)
    execute(path, "PRAGMA user_version = 2")


def as_damaged(path):
    whole = GOLDEN.read_bytes()
    path.write_bytes(whole[:4096].ljust(len(whole), b"\xff"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (as_text, "is not a Moorage log"),
        (as_foreign, "another program's SQLite database"),
        (as_newer, "has format 2, and this release reads format 1"),
        (as_damaged, "is damaged"),
    ],
)
async def test_a_file_that_is_no_usable_log_is_refused_and_left_unchanged(opened, tmp_path, make, cause):
    path = tmp_path / "log.sqlite"
    make(path)
    before, log = path.read_bytes(), opened(path)
    for call in (lambda: log.end(Topic.JOBS), lambda: log.append([JOB]), log.writer):
        with pytest.raises(Unsafe, match=f"{path}.*{cause}"):
            await call()
    await log.close()
    assert path.read_bytes() == before


async def test_damage_far_from_the_end_is_found_before_a_scheduler_writes(opened, path):
    log = opened(path)
    await log.append([JOB._replace(value=b"x" * 1000)] * 200)
    await log.close()
    with path.open("r+b") as file:
        file.seek(20 * 4096)
        file.write(b"\xff" * 4096)
    before, log = path.read_bytes(), opened(path)
    assert await log.end(Topic.JOBS) == 200
    with pytest.raises(Unsafe, match=f"{path} is damaged .*replay import"):
        await log.prepare()
    await log.close()
    assert path.read_bytes() == before


async def test_a_full_disk_stores_nothing_of_a_commit_and_loses_nothing(opened, path):
    log = opened(path)
    writer = await log.writer()
    await writer.commit([Outgoing(Topic.JOURNAL, None, b"1")])
    step = [Outgoing(Topic.JOURNAL, None, b"2"), Outgoing(Topic.DECISIONS, None, b"x" * 100_000)]
    # SQLite meets this limit as it meets the end of a disk.
    await log._writes.read(lambda db: db.execute("PRAGMA max_page_count = 10").fetchall())
    with pytest.raises(LogError, match=f"the disk of the log {path} is full"):
        await writer.commit(step)
    assert (await values(log, Topic.JOURNAL), await values(log, Topic.DECISIONS)) == ([b"1"], [])
    await log._writes.read(lambda db: db.execute("PRAGMA max_page_count = 1000").fetchall())
    await (await log.writer()).commit(step)
    assert await values(log, Topic.JOURNAL) == [b"1", b"2"]


def test_nothing_that_a_cluster_puts_beside_the_file_is_open_to_others(tmp_path):
    folder, mask = tmp_path / "new", os.umask(0)
    try:
        with Site(tmp_path, str(folder / "log.sqlite"), "moorage") as site:
            site.scheduler().expect("leading")
            wait_until(lambda: list(folder.glob("*-bells/moorage.*")), "the scheduler to wait for events")
            modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())}
    finally:
        os.umask(mask)
    files = {f"log.sqlite{end}": 0o600 for end in ("", "-wal", "-shm", "-moorage.lock")}
    assert modes == files | {"new": 0o700, "log.sqlite-bells": 0o700}


async def test_a_path_that_cannot_be_a_file_is_refused(opened, tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "log.sqlite"):
        with pytest.raises(LogError, match=str(path)):
            await opened(path).prepare()


async def test_a_file_that_is_removed_while_in_use_is_not_written_unseen(opened, path):
    log = opened(path)
    await log.append([JOB])
    path.unlink()
    with pytest.raises(Unsafe, match="removed or replaced"):
        await log.append([JOB])


async def test_a_lock_that_is_never_freed_stops_writes_but_not_reads(opened, path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "LOCK_SECONDS", 0.2)
    log = opened(path)
    await log.append([JOB])
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unreachable, match="has been locked"):
            await log.append([JOB])
        assert await values(log, Topic.JOBS) == [b"a"]
    assert await log.append([JOB]) == [1]


async def test_a_commit_that_fails_halfway_stores_nothing(opened, path):
    log = opened(path)
    writer = await log.writer()
    fail = "SELECT RAISE(FAIL, 'planted')"
    execute(path, f"CREATE TRIGGER fail BEFORE INSERT ON records WHEN NEW.topic = 'decisions' BEGIN {fail}; END")
    with pytest.raises(LogError, match="planted"):
        await writer.commit([Outgoing(Topic.JOURNAL, None, b"1"), Outgoing(Topic.DECISIONS, None, b"1")])
    assert await log.end(Topic.JOURNAL) == 0


async def test_processes_that_race_to_create_the_file_all_get_their_records_in(opened, path, cluster):
    processes = [start(path, cluster, "append", name, 25) for name in range(8)]
    for process in processes:
        process.stdin.close()
    assert [process.wait(60) for process in processes] == [0] * 8
    stored = [value.split() for value in await values(opened(path), Topic.JOBS)]
    for name in range(8):
        assert [int(number) for who, number in stored if int(who) == name] == list(range(25))


async def test_another_process_wakes_a_reader_that_does_not_look_by_itself(opened, path, cluster, monkeypatch):
    monkeypatch.setattr(sqlite_log, "_LOOK_WITH_BELL", 3600)
    monkeypatch.setattr(sqlite_log, "_LOOK_WITHOUT_BELL", 3600)
    log = opened(path)
    await log.prepare()
    reader = await log.reader(Topic.JOBS, 0)
    reading = asyncio.create_task(reader.read(3600))
    other = await asyncio.to_thread(start, path, cluster, "append", "ring", 1)
    other.stdin.close()
    assert [record.value for record in await asyncio.wait_for(reading, 30)] == [b"ring 0"]
    assert other.wait(30) == 0
    await reader.close()
    assert list(path.with_name("log.sqlite-bells").iterdir()) == []


async def test_a_reader_that_can_hang_no_bell_still_gets_records(opened, path):
    log = opened(path)
    await log.prepare()
    path.with_name("log.sqlite-bells").touch()
    reader = await log.reader(Topic.JOBS, 0)
    assert await reader.read(0.05) == []
    reading = asyncio.create_task(reader.read(30))
    await log.append([JOB])
    assert len(await reading) == 1


async def test_the_bell_of_a_killed_reader_is_swept_away(opened, path, cluster):
    log, bells = opened(path), path.with_name("log.sqlite-bells")
    await log.prepare()
    reader = start(path, cluster, "wait")
    reader.stdin.close()
    try:
        wait_until(lambda: list(bells.glob(f"{cluster}.jobs@*")), "the reader to wait")
    finally:
        reader.kill()
        reader.wait()
    await log.append([JOB])
    assert list(bells.iterdir()) == []
