from pathlib import Path

import pytest

from moorage_executor.backend import Ending, Launched
from moorage_executor.errors import ExecutorError
from moorage_executor.process.folder import Folder
from moorage_executor.process.ledger import Entry, Leader, Ledger, read_ledger
from moorage_executor.process.records import Exit, Record, read_record

GOLDEN = Path(__file__).with_name("ledger-format-1.jsonl")
GOLDEN_2 = GOLDEN.with_name("ledger-format-2.jsonl")
BOOT = "8f1c2b9e-5d0a-4c55-9a53-0c6f3e1d7b21"
LEADER = Leader(4242, "8f1c2b9e-5d0a-4c55-9a53-0c6f3e1d7b21+123456")
FAILURE = Ending("failed", 127, "no such command")
ENTRIES = {
    7: Entry(Launched(7, "train", 3, 30), LEADER),
    8: Entry(Launched(8, "../höhe", 4, 0.5, FAILURE)),
    9: Entry(Launched(9, "train", 3, 30)),
}


@pytest.fixture
def paths(tmp_path):
    return tmp_path / "n1.jsonl", tmp_path / "n1.lock"


def test_format_1_is_read():
    assert read_ledger(GOLDEN) == ENTRIES


def test_format_2_is_read():
    assert read_ledger(GOLDEN_2) == ENTRIES | {7: Entry(ENTRIES[7].task, LEADER, BOOT, 1800000030.5)}
    assert read_record(GOLDEN.with_name("record-format-2.jsonl")) == Record(4200, LEADER, Exit(-9, 1300.25))


async def test_format_2_is_written(paths):
    ledger = Ledger(*paths)
    await ledger.record_launches([Launched(7, "train", 3, 30)], BOOT)
    ledger.record_leader(7, LEADER)
    ledger.record_stop(7, 1800000030.5)
    await ledger.record_launches([Launched(8, "../höhe", 4, 0.5)])
    ledger.record_end(8, FAILURE)
    await ledger.record_launches([Launched(9, "train", 3, 30)])
    ledger.close()
    assert paths[0].read_bytes() == GOLDEN_2.read_bytes()


def test_the_files_are_named_so():
    folder = Folder(Path("/state"), "prod-0123456789ab")
    assert folder.ledger("n1") == Path("/state/prod-0123456789ab/nodes/n1.jsonl")
    # printf '3 train' | sha256sum
    assert folder.log(7, "train", 3) == Path("/state/prod-0123456789ab/logs/7-bbf58fb8.log")
    assert folder.record("n1", 7, "train", 3) == Path("/state/prod-0123456789ab/nodes/n1.tasks/7-bbf58fb8")


async def test_a_torn_line_costs_neither_earlier_nor_later_launches(paths):
    paths[0].write_bytes(GOLDEN.read_bytes() + b'{"launch":10,"jo')
    ledger = Ledger(*paths)
    await ledger.record_launches([Launched(11, "next", 5, 30)])
    ledger.close()
    assert list(read_ledger(paths[0])) == [7, 8, 9, 11]


async def test_forgotten_tasks_leave_the_file_and_later_ones_still_reach_it(paths):
    paths[0].write_bytes(GOLDEN.read_bytes())
    ledger = Ledger(*paths)
    ledger.retain({7})
    await ledger.record_launches([ENTRIES[9].task])
    ledger.close()
    assert read_ledger(paths[0]) == {7: ENTRIES[7], 9: ENTRIES[9]}


@pytest.mark.parametrize(("content", "cause"), [(b'{"format":3}\n', "has format 3"), (b"\0\0\n", "is damaged")])
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(paths, content, cause):
    paths[0].write_bytes(content)
    with pytest.raises(ExecutorError, match=cause):
        Ledger(*paths)
    assert paths[0].read_bytes() == content


def test_a_node_has_one_ledger_open_at_a_time(paths):
    first = Ledger(*paths)
    with pytest.raises(ExecutorError, match="n1 already has an executor"):
        Ledger(*paths)
    first.close()
    Ledger(*paths).close()
