"""`replay export` as the backup, and `replay import`."""

import asyncio
import json
import shutil
import signal
from pathlib import Path

import pytest

from moorage_journal import importing
from moorage_journal.chain import sealed
from moorage_journal.exports import contents_of_file, decisions_in_file, records_in_file
from moorage_journal.history import History
from moorage_journal.importing import checked_head, import_file
from moorage_journal.ranges import read_topic
from moorage_journal.shelf import Shelf
from moorage_journal.snapshots import pack
from moorage_journal.sources import contents_of_log
from moorage_log.interface import Outgoing, Unreachable, Unsafe
from moorage_replay.verify import Verifier
from moorage_scheduler.recovery import load_history, read_history
from moorage_schemas.topics import Topic
from tests.journal.storing import damage, journal_of, query, store
from tests.running import Site, is_alive, read_when_written
from tests.simulating import job
from tests.waiting import wait_until

GOLDEN = Path(__file__).parents[1] / "journal" / "export-1.jsonl"
JOURNAL = journal_of(12)


async def import_into(log, path=GOLDEN):
    return await import_file(log, path, checked_head(path), pytest.fail)


async def expect_golden_in(log):
    *contents, last = [content async for content in contents_of_log(log)]
    assert contents == list(contents_of_file(GOLDEN))
    step = json.loads(last)
    assert (step["afresh"], step["offsets"], step["facts"]) == (True, {"quotas": 0, "nodes": 0, "jobs": 0}, [])
    decisions = [record async for record in read_topic(log, Topic.DECISIONS)]
    assert [record.value for record in decisions] == list(decisions_in_file(GOLDEN))
    assert [record.key and record.key.decode() for record in decisions] == [
        json.loads(record.value).get("job") for record in decisions
    ]
    assert (await read_history(log)).head == step["hash"]


async def test_an_import_restores_the_journal_its_decisions_and_its_snapshots(opened, log_address):
    log = opened(log_address)
    assert (await import_into(log)).snapshots == 3
    await expect_golden_in(log)
    with pytest.raises(Unsafe, match="is not empty: it has records in journal, decisions, snapshots"):
        await import_into(log)


async def test_an_import_that_is_cut_short_stops_schedulers_until_it_is_run_again(
    opened, log_address, tmp_path, monkeypatch
):
    log = opened(log_address)
    take_writer = log.writer

    async def failing_writer():
        writer, commits = await take_writer(), []

        async def commit(records, really=writer.commit):
            await really(records)
            commits.append(records)
            if len(commits) == 4:
                raise Unreachable

        writer.commit = commit
        return writer

    other = tmp_path / "other"
    other.write_bytes(b"\n".join(JOURNAL))
    monkeypatch.setattr(importing, "COMMIT_BYTES", 8000)
    monkeypatch.setattr(log, "writer", failing_writer)
    for _ in range(3):
        with pytest.raises(Unreachable):
            await import_into(log)
        for start in (load_history(log), read_history(log, History()), anext(contents_of_log(log))):
            with pytest.raises(Unsafe, match="has not ended"):
                await start
        with pytest.raises(Unsafe, match="holds a part of another export"):
            await import_into(log, other)
    monkeypatch.setattr(log, "writer", take_writer)
    await import_into(log)
    await expect_golden_in(log)


async def test_a_log_with_old_inputs_is_refused_and_its_writer_is_not_fenced(opened, tmp_path):
    log = opened(tmp_path / "log")
    await log.append([Outgoing(Topic.JOBS, None, b"{}")])
    writer = await log.writer()
    with pytest.raises(Unsafe, match="it has records in jobs;"):
        await import_into(log)
    await writer.commit([Outgoing(Topic.JOURNAL, None, JOURNAL[0])])


def test_a_damaged_cut_or_newer_export_is_refused_before_anything_is_made(embedded):
    head = json.loads(JOURNAL[-1])["hash"]
    newer, _ = sealed(head, b'{"format":2,"step":13')
    for lines, message in [
        ([*JOURNAL[:-1], JOURNAL[-1].replace(b"j12", b"j21")], "step 12 of the journal: its record does not match"),
        (JOURNAL[:-1], "so it was cut or is another export"),
        ([*JOURNAL, newer], "step 13 of the journal: it has format 2, and this release reads format 1"),
    ]:
        (embedded.folder / "backup").write_bytes(b"\n".join(lines))
        assert message in embedded.run("replay", "import", "backup", "--expect-head", head, status=1).stderr
    assert "must be a plain file" in embedded.run("replay", "import", "-", status=2).stderr
    assert not Path(embedded.log).exists()


async def test_an_export_carries_the_good_snapshots_and_commands_start_from_them(embedded, opened):
    await store(opened(embedded.log, embedded.cluster), JOURNAL, (4, 8, 11))
    damage(embedded.log, b"11/0")
    await asyncio.to_thread(embedded.append, job("late"))
    exported = embedded.run("replay", "export", "backup", "--json")
    assert json.loads(exported.stdout)["snapshots"] == 2
    assert "the snapshot after step 11 is left out" in exported.stderr
    assert "no scheduler had taken yet: 1 of the events in jobs" in exported.stderr
    verdict = embedded.json("replay", "verify", "--json")
    assert (verdict["ok"], verdict["snapshots"], len(verdict["snapshots_passed_over"])) == (True, 2, 1)
    backup = embedded.folder / "backup"
    assert list(records_in_file(backup)) == JOURNAL

    # What lies before the snapshot is not read.
    query(embedded.log, "UPDATE records SET value = x'00' WHERE topic = 'journal' AND position = 5")
    backup.write_bytes(backup.read_bytes().replace(JOURNAL[5], b"lost"))
    for source in ([], ["--journal", backup]):
        assert {row["job"] for row in embedded.json("jobs", "--json", *source)} == {f"j{n}" for n in range(2, 13)}


async def test_a_file_that_is_damaged_only_in_a_snapshot_can_be_exported(embedded, opened):
    log, journal = opened(embedded.log, embedded.cluster), journal_of(3)
    await store(log, journal)
    await (await Shelf.read(log)).store(3, [b"#" * 50_000], (await log.writer()).commit)
    await log.close()
    ((size,),) = query(embedded.log, "PRAGMA page_size")
    file = bytearray(log.path.read_bytes())
    page = next(start for start in range(0, len(file), size) if file[start + 4 : start + size] == b"#" * (size - 4))
    file[page : page + 4] = b"\xff" * 4  # the number of the record's next page
    log.path.write_bytes(file)
    with pytest.raises(Unsafe, match="is damaged"):
        await Shelf.read(log)
    assert "the snapshots cannot be read" in embedded.run("replay", "export", "backup").stderr
    assert (embedded.folder / "backup").read_bytes().splitlines() == journal


def test_a_sound_snapshot_that_differs_from_the_journal_fails_verification():
    verifier, history = Verifier(), History()
    for record in JOURNAL:
        verifier.take(record)
        history.take(record)
    assert verifier.take_snapshot(pack(history.state, history.chain))
    history.state.jobs["j9"].priority += 1
    assert not verifier.take_snapshot(pack(history.state, history.chain))
    message = verifier.verdict()["first_difference"]["message"]
    assert message == 'step 12 of the journal: its snapshot differs from the journal in job "j9"'


def test_a_move_from_sqlite_to_kafka_loses_no_task_and_takes_the_first_event(tmp_path, kafka_address, cluster):
    script = 'echo $$ >> "$MOORAGE_JOB.pids"; until [ -e "$MOORAGE_JOB.go" ]; do sleep 0.1; done; exit "$0"'
    codes = {"stays": 0, "ends-meanwhile": 7}
    with Site(tmp_path, str(tmp_path / "log.sqlite"), cluster) as old, Site(tmp_path, kafka_address, cluster) as new:
        scheduler = old.start("scheduler", env={"MOORAGE_SNAPSHOT_BYTES": "1"})
        executor = old.executor("n1", "--lease", "5m")
        for name, code in codes.items():
            run = {"command": ["sh", "-c", script, str(code)], "workdir": str(tmp_path)}
            old.append({"type": "job.submitted", "id": name, "job": name, "resources": {"cpu": 1}, "run": run})
            old.await_decision(name, "running")
        pids = {name: read_when_written(tmp_path / f"{name}.pids") for name in codes}
        assert scheduler.expect("snapshot stored").stop() == 0
        assert executor.stop(signal.SIGQUIT) == 0
        (tmp_path / "ends-meanwhile.go").touch()
        wait_until(lambda: not is_alive(int(pids["ends-meanwhile"][0])), "the task to end")

        exported = old.json("replay", "export", "backup", "--json")
        new.run("replay", "import", "backup", "--expect-head", exported["head"])
        new.append({"type": "job.submitted", "id": "first", "job": "first", "run": {"command": ["true"]}})
        new.scheduler()
        new.executor("n1", "--lease", "5m")
        assert new.finish_of("first").outcome == "succeeded"
        assert new.finish_of("ends-meanwhile").cause.exit_code == 7
        assert is_alive(int(pids["stays"][0]))
        (tmp_path / "stays.go").touch()
        assert new.finish_of("stays").outcome == "succeeded"

        assert {name: read_when_written(tmp_path / f"{name}.pids") for name in codes} == pids
        before, decisions = old.decisions(), new.decisions()
        assert decisions[: len(before)] == before
        assert [decision.seq for decision in decisions] == list(range(1, len(decisions) + 1))
        assert [decision.job for decision in decisions if decision.type == "admit"] == [*codes, "first"]
        verdict = new.json("replay", "verify", "--json", "--expect-head", exported["head"])
        assert (verdict["ok"], verdict["snapshots"]) == (True, exported["snapshots"])
        assert exported["snapshots"]


def test_an_executor_that_keeps_only_its_identity_joins_a_restored_backup_at_once(embedded):
    up = embedded.up("--lease", "1h", "--state-dir", "executor")
    embedded.client.submit("echo $MOORAGE_TASK >> ran; sleep 600", name="a", workdir=str(embedded.folder))
    read_when_written(embedded.folder / "ran")
    embedded.run("replay", "export", "backup")
    assert up.stop() == 0

    (history,) = (embedded.folder / "executor").glob("moorage-*")
    shutil.rmtree(history)
    restored = {"MOORAGE_LOG": str(embedded.folder / "restored.sqlite")}
    embedded.run("replay", "import", "backup", env=restored)
    (embedded.folder / "ran").unlink()
    embedded.up("--state-dir", "executor", env=restored)
    assert read_when_written(embedded.folder / "ran") == ["1"]
