"""The election on SQLite."""

import fcntl
import time

import pytest

from moorage_scheduler import seat
from moorage_scheduler.seat import Seat
from tests.service.leading import leading
from tests.service.talking import answered, job, send, until
from tests.waiting import wait_until


@pytest.fixture
def seats(tmp_path):
    seats = Seat(tmp_path / "lock"), Seat(tmp_path / "lock")
    yield seats
    for each in seats:
        each.leave()


def test_a_holder_that_lives_keeps_showing_it_and_the_next_follows_at_once(seats, tmp_path):
    first, second = seats
    assert first.try_to_take()
    pulses = set()
    wait_until(lambda: pulses.add((tmp_path / "lock").stat().st_mtime_ns) or len(pulses) > 2, "its pulse")
    assert not second.try_to_take()
    first.leave()
    assert second.try_to_take()


def test_one_of_two_standbys_replaces_a_holder_without_a_pulse(seats, tmp_path, monkeypatch):
    monkeypatch.setattr(seat, "SESSION_SECONDS", 0.2)
    with (tmp_path / "lock").open("w") as frozen:
        fcntl.flock(frozen, fcntl.LOCK_EX)
        began = time.monotonic()
        wait_until(lambda: [each for each in seats if each.try_to_take()], "a take-over")
        assert time.monotonic() - began > 0.2
    assert sorted(each.is_ours() for each in seats) == [False, True]


def test_time_in_which_a_standby_stood_still_too_does_not_count(seats, tmp_path, monkeypatch):
    with (tmp_path / "lock").open("w") as frozen:
        fcntl.flock(frozen, fcntl.LOCK_EX)
        assert not seats[0].try_to_take()
        monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + 3600)
        assert not seats[0].try_to_take()


async def test_a_leader_whose_lock_file_is_gone_stands_for_election_again(sqlite_log, said, tmp_path):
    async with leading(sqlite_log):
        (tmp_path / f"log.sqlite-{sqlite_log.cluster}.lock").unlink()
        await until(lambda: len(said) > 1, "the leader to notice")
        await send(sqlite_log, job("a"))
        await answered(sqlite_log, "a")
    assert [line["event"] for line in said] == ["leading", "no longer leading", "leading"]
