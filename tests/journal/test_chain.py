import hashlib
import json
from pathlib import Path

import pytest

from moorage_engine.decide import RULES
from moorage_engine.facts import FACTS
from moorage_journal.chain import Chain, JournalError, sealed
from moorage_journal.codec import decode, encode
from moorage_journal.exports import records_in_file
from moorage_journal.history import History
from moorage_log.interface import Record
from moorage_scheduler.steps import Sequencer
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from tests.simulating import job, node, simulate, verify

GOLDEN = Path(__file__).with_name("format-1.jsonl")
GOLDEN_HEAD = "506b91140de714f72e469faffd923fb6fe358ed4fdb4d04d6d6576bb86658484"
RECORDS = GOLDEN.read_bytes().splitlines()
ENGINE_ERRORS = GOLDEN.with_name("format-1-engine-errors.jsonl").read_bytes().splitlines()


def history_of(records):
    history = History()
    for record in records:
        history.take(record)
    return history


def test_a_journal_of_format_1_opens_whole_and_verifies():
    history = history_of(RECORDS)
    assert (history.head, history.offsets) == (GOLDEN_HEAD, {"quotas": 10, "nodes": 21, "jobs": 29})
    phases = {name: job.phase for name, job in history.state.jobs.items() if job.phase != "waiting"}
    stopping = dict.fromkeys(["train", "owner", "low-1", "low-2"], "stopping")
    assert phases == stopping | {"next": "running", "one": "running", "left": "starting"}
    promises = {job.name: job.reservation.start_by // 1000 - 1_800_000_000 for job in history.state.holders}
    assert promises == {"two": 219, "agent": 146, "right": 131, "higher": 154, "high": 154}
    outcomes = {job.name: job.outcome for job in history.state.finished}
    assert outcomes == dict.fromkeys(["dropped", "small", "stretchy"], "cancelled") | {"flaky": "failed"}
    assert verify(RECORDS)["first_difference"] is None


def test_the_golden_journal_of_the_present_rules_is_decided_again():
    records = GOLDEN.with_name(f"format-1-rules-{RULES}.jsonl").read_bytes().splitlines()
    verdict = verify(records)
    assert verdict["first_difference"] is None, "if the rules have changed on purpose, raise RULES and add its journal"
    assert verdict["decided_again"] == len(records)


def test_a_journal_with_engine_errors_opens_whole_and_verifies():
    jobs = history_of(ENGINE_ERRORS).state.jobs
    assert {name: (job.phase, job.held_for_error) for name, job in jobs.items()} == {
        "poison": ("waiting", True),
        "good": ("starting", False),
        "late": ("waiting", False),
    }
    assert verify(ENGINE_ERRORS)["first_difference"] is None


def test_the_golden_journal_has_every_kind_of_fact_and_each_is_written_as_it_was():
    seen = set()
    for record in [*RECORDS, *ENGINE_ERRORS, *records_in_file(GOLDEN.with_name("export-1-hardware.jsonl"))]:
        step = json.loads(record)
        for fact in step["facts"]:
            seen.add(fact["type"])
            assert encode(decode(json.loads(json.dumps(fact))), step["step"], round(step["time"] * 1000)) in record
    assert seen == set(FACTS)


def test_the_chain_can_be_checked_with_nothing_but_sha_256():
    head = "0" * 64
    for record in RECORDS:
        head = hashlib.sha256(head.encode() + record[: record.rindex(b',"hash":"')]).hexdigest()
        assert json.loads(record)["hash"] == head


@pytest.mark.parametrize(
    "change", [lambda byte: byte ^ 1, lambda byte: 13 if byte == 10 else 10], ids=["bit", "ending"]
)
def test_any_changed_byte_fails_and_names_its_step(tmp_path, change):
    original = b"".join(record + b"\n" for record in simulate([node("n", cpu=1), job("j", duration=5)]).journal)
    path = tmp_path / "journal"
    for position, byte in enumerate(original):
        path.write_bytes(original[:position] + bytes([change(byte)]) + original[position + 1 :])
        verdict = verify(records_in_file(path))
        assert not verdict["ok"], position
        assert verdict["first_difference"]["step"] == original.count(b"\n", 0, position) + 1


def test_a_copy_with_a_byte_order_mark_crlf_and_empty_lines_verifies(tmp_path):
    path = tmp_path / "journal"
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(RECORDS))
    assert verify(records_in_file(path))["head"] == GOLDEN_HEAD


def test_a_missing_step_is_named():
    with pytest.raises(JournalError, match="step 3 of the journal: it is missing"):
        history_of(RECORDS[:2] + RECORDS[3:])


def test_a_newer_format_is_refused_as_such():
    with pytest.raises(JournalError, match="has format 2, and this release reads format 1"):
        history_of([RECORDS[0].replace(b'"format":1', b'"format":2')])


def test_a_field_of_a_record_from_a_newer_release_is_never_passed_over():
    record, _ = sealed("0" * 64, b'{"format":1,"step":1,"time":0,"rules":1,"offsets":{},"undo":true,"facts":[]')
    with pytest.raises(JournalError, match="this release does not know its field 'undo'"):
        history_of([record])


@pytest.mark.parametrize(
    "fact", [b'{"type":"job.teleported"}', b'{"type":"queue.removed","queue":"default","force":true}']
)
def test_a_fact_from_a_newer_release_is_never_passed_over(fact):
    with pytest.raises(JournalError, match=r"step 1 .* this release cannot read"):
        history_of(Chain().write(0, 1, {}, [fact]))


def test_a_step_too_big_for_a_record_spans_several_and_counts_only_when_whole():
    journal = simulate([job(f"j{number}", run={"x": "x" * 200_000}) for number in range(100)]).journal
    assert len(journal) == 3
    assert max(map(len, journal)) < limits.RECORD_BYTES
    assert len(history_of(journal).state.jobs) == 100
    assert not history_of(journal[:2]).state.jobs
    assert "ends in the middle" in verify(journal[:2])["first_difference"]["message"]


def record(offset, event, topic=Topic.NODES):
    return Record(topic, offset, None, json.dumps(event).encode())


def test_a_restart_resumes_at_the_journals_offsets_and_time_never_goes_back():
    sequencer = Sequencer(history_of(RECORDS), 0)
    assert sequencer.offsets == {"quotas": 10, "nodes": 21, "jobs": 29}
    journal, decision = sequencer.step([record(29, job("new", id="x", held=True), Topic.JOBS)], 5, False)
    assert (decision.topic, decision.key) == (Topic.DECISIONS, b"new")
    assert decision.value in journal.value
    assert json.loads(decision.value)["time"] == 1_800_000_166
    assert verify([*RECORDS, journal.value])["decisions"] == history_of(RECORDS).state.seq + 1


def test_heartbeats_make_no_step_but_their_offset_is_recorded_within_an_hour():
    sequencer, beat = Sequencer(History(), 0), {"type": "node.heartbeat", "node": "n"}
    sequencer.step([record(0, node("n", cpu=1))], 0, True)
    assert sequencer.step([record(1, beat)], 3_599_000, True) == []
    (journal,) = sequencer.step([record(2, beat)], 3_600_000, True)
    step = json.loads(journal.value)
    assert (step["step"], step["offsets"]["nodes"], step["facts"]) == (2, 3, [])
