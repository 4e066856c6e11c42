"""What fuzzing has found, each as one changed value in a journal whose hashes are sound."""

import json
from pathlib import Path

import pytest

from moorage.cli.describing import describe
from moorage_journal.chain import JournalError
from moorage_journal.exports import decisions_in_file
from moorage_journal.file_log import FileLog
from moorage_journal.importing import checked_head
from moorage_journal.ranges import read_topic
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from moorage_views import questions
from moorage_views.answers import Answers
from tools.bench.fuzz.targets import resealed

ON_A_DEVICE = {"id": 1, "group": "none", "rank": 0, "node": "n", "devices": [0]}
GOLDEN = Path(__file__).parents[1] / "journal" / "format-1.jsonl"


@pytest.fixture
def forged(tmp_path):
    """The golden journal up to its first fact of a type, which gets other fields."""

    def forged(kind, fields):
        records = []
        for line in GOLDEN.read_bytes().splitlines():
            records.append(record := json.loads(line))
            if fact := next((fact for fact in record["facts"] if fact["type"] == kind), None):
                fact.update(fields(fact) if callable(fields) else fields)
                break
        lines = "\n".join(json.dumps(record, separators=(",", ":")) for record in records)
        (path := tmp_path / "export").write_bytes(resealed(lines.encode()))
        return path

    return forged


async def decisions_as_a_log(path):
    log = FileLog(path)
    try:
        return [record.value async for record in read_topic(log, Topic.DECISIONS)]
    finally:
        await log.close()


@pytest.mark.parametrize("fields", [{"job": 2}, {"seq": "1"}, {"step": None}, {"time": []}, {"start": [0]}])
async def test_a_decision_with_a_value_of_another_type_is_refused_by_whoever_reads_only_decisions(forged, fields):
    assert await decisions_as_a_log(sound := forged("admit", {})) == list(decisions_in_file(sound)) != []
    path = forged("admit", fields)
    with pytest.raises(JournalError, match="damaged"):
        await decisions_as_a_log(path)
    with pytest.raises(JournalError, match="cannot be"):
        list(decisions_in_file(path))


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("admit", {"time": 10**18}, f"{10**18} s"),
        ("reject", {"source": {}, "message": "why"}, " why ("),
        ("admit", {"start": [ON_A_DEVICE]}, "with 1 GPU"),
    ],
)
def test_a_decision_with_an_odd_value_of_the_right_type_is_put_into_words(forged, kind, fields, words):
    decisions = map(json.loads, decisions_in_file(forged(kind, fields)))
    assert words in describe(next(each for each in decisions if each["type"] == kind))


@pytest.mark.parametrize("gpus", [10**12, 10**18])
async def test_a_node_with_more_gpus_than_any_can_have_is_listed(forged, gpus):
    log = FileLog(forged("node.set", {"resources": {"gpu": gpus}}))
    try:
        assert len((await questions.nodes(Answers(log)))[0]["devices"]) == limits.GPUS_PER_NODE
    finally:
        await log.close()


def with_group(**fields):
    return lambda job: {"groups": [job["groups"][0] | fields, *job["groups"][1:]]}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("admit", {"counts": {"main": limits.TASKS_PER_JOB + 1}}),
        ("admit", {"counts": {f"g{number}": 1 for number in range(limits.GROUPS_PER_JOB + 1)}}),
        ("job.submitted", with_group(count=2**53)),
        ("job.submitted", with_group(min_count=2**53)),
        ("job.submitted", lambda job: {"groups": job["groups"][:1] * (limits.GROUPS_PER_JOB + 1)}),
    ],
)
def test_more_tasks_than_a_job_can_have_are_refused_before_they_are_listed(forged, kind, fields):
    with pytest.raises(JournalError, match="larger than a job can be"):
        checked_head(forged(kind, fields))


def test_the_largest_job_is_read(forged):
    path = forged("job.submitted", with_group(count=limits.TASKS_PER_JOB))
    assert checked_head(path) == json.loads(path.read_bytes().splitlines()[-1])["hash"]
