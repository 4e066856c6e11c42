"""A run without findings means something only if the audit finds what is planted."""

import subprocess
import sys

from tools.bench.chaos import audit


def admit(task, node="n1"):
    return {"type": "admit", "job": "a", "start": [{"id": task, "node": node}]}


def finish(outcome="succeeded", **fields):
    return {"type": "finish", "job": "a", "outcome": outcome, **fields}


def lost(node):
    return {"type": "stop", "job": "a", "reason": "node_lost", "requeue": True, "cause": {"node": node}}


def test_a_lost_and_a_repeated_answer_are_found():
    decisions = [{"type": "accept", "id": "once"}, {"type": "accept", "id": "twice"}, {"type": "reject", "id": "twice"}]
    assert list(audit.check_answers(decisions, {"once", "twice", "never"})) == [
        "1 acknowledged events without an answer: never",
        "1 events with several answers: twice",
    ]


def test_a_gap_and_a_repeat_in_seq_are_found():
    found = [list(audit.check_seq([{"seq": seq} for seq in seqs])) for seqs in ([1, 2], [1, 3], [1, 1])]
    assert found == [[], ["seq 3 stands where 2 should"], ["seq 1 stands where 2 should"]]


def test_tasks_that_ran_twice_unasked_or_not_at_all_are_found():
    assert list(audit.check_tasks([admit(1), admit(1), admit(2), finish()], ran=[1, 1, 9])) == [
        "1 tasks that ran twice: 1",
        "1 task ids that were given twice: 1",
        "1 tasks that ran without a decision: 9",
        "1 tasks that succeeded without running: 2",
    ]


def test_a_wrong_exit_code_and_a_lost_steady_node_are_found():
    assert list(audit.check_jobs([lost("frail"), finish("failed", cause={"exit_code": 7})], {"a": 7})) == []
    unfinished, wrong, stopped = audit.check_jobs([lost("n1"), finish()], {"a": 7, "b": 0})
    assert unfinished == "1 jobs that did not finish: b"
    assert wrong.startswith("1 jobs that did not end as their command does: a")
    assert stopped.startswith("1 healthy jobs that were stopped: a")


def test_a_process_that_is_left_over_is_found(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, cwd=tmp_path) as process:
        left = audit.processes_left(tmp_path.resolve())
        process.communicate(b"\n")
    assert [line.split()[0] for line in left] == [str(process.pid)]
    assert audit.processes_left(tmp_path.resolve()) == []
