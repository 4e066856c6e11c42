"""Decisions that pass room between jobs, in words."""

import pytest

from moorage.cli.describing import describe


def figures(queue, usage, quota=None, priority=0, share=0, size=2):
    amounts = {
        "size": {"gpu": size},
        "usage": {"gpu": usage} if usage else {},
        "quota": {"gpu": quota} if quota else {},
    }
    return {"queue": queue, "priority": priority, "entitled": False, "share": share} | amounts


def tasks(*nodes):
    return [{"id": id, "node": node} for id, node in enumerate(nodes)]


PREEMPT = {"type": "preempt", "stop": tasks("n1", "n1", "n2"), "for": "owner"}
SHRINK = {"type": "resize", "stop": tasks("n2"), "counts": {"main": 3}}


@pytest.mark.parametrize(
    ("decision", "words"),
    [
        (
            PREEMPT | {"reason": "reclaim", "figures": figures("speech", 8, 4), "for_figures": figures("vision", 0, 4)},
            "evicts 3 tasks on n1, n2 for owner, then it waits again (reclaim); queue speech used gpu=8/4 of its quota;"
            " queue vision used gpu=0/4 of its quota, and gets gpu=2",
        ),
        (
            PREEMPT
            | {"reason": "higher_priority", "figures": figures("a", 4), "for_figures": figures("a", 0, priority=5)},
            "evicts 3 tasks on n1, n2 for owner, then it waits again (higher_priority); priority 0 against 5",
        ),
        (
            SHRINK
            | {"reason": "giving_back", "for": "new"}
            | {"figures": figures("a", 4, share=0.5), "for_figures": figures("b", 0, share=0.125, size=1)},
            "shrinks to 3 tasks, 1 fewer on n2 for new (giving_back); queue a used gpu=4, share 0.5;"
            " queue b used gpu=0, share 0.125, and gets gpu=1",
        ),
        (
            SHRINK | {"reason": "node_drained", "cause": {"node": "n2"}},
            "shrinks to 3 tasks, 1 fewer on n2: n2 (node_drained)",
        ),
        (
            {"type": "resize", "reason": "growth", "start": tasks("n1", "n2"), "counts": {"head": 1, "worker": 4}},
            "grows to 5 tasks (head=1, worker=4), 2 more on n1, n2 (growth)",
        ),
        (
            {"type": "reserve", "reason": "making_room", "claim": True, "nodes": {"n1": {}}, "counts": {"main": 2}}
            | {"figures": figures("vision", 2, 4)},
            "claims room on n1 for 2 tasks (making_room); queue vision used gpu=2/4 of its quota",
        ),
        (
            PREEMPT
            | {
                "reason": "rebalance",
                "figures": figures("a", 6, share=0.75),
                "for_figures": figures("b", 0, share=0.25),
            },
            "evicts 3 tasks on n1, n2 for owner, then it waits again (rebalance); queue a used gpu=6, share 0.75;"
            " queue b used gpu=0, share 0.25, and gets gpu=2",
        ),
        (
            {"type": "admit", "reason": "fits", "attempt": 1, "groups": {"main": {"resources": {"gpu": 0.1}}}}
            | {"start": [{"group": "main", "node": "n1", "devices": [0]}] * 3}
            | {"flavors": {"main": "l4"}, "domain": {"block": None, "rack": "r1"}},
            "3 tasks with 0.3 GPUs on n1 in rack=r1, flavor l4 (fits)",
        ),
        (
            {"type": "reserve", "reason": "no_room", "nodes": {"n1": {}}, "flavors": {"head": "", "worker": "a100"}},
            "room on n1, flavor a100 (no_room)",
        ),
        ({"type": "unreserve", "reason": "outranked", "for": "agent"}, "gives up its room for agent (outranked)"),
    ],
)
def test_a_line_says_who_the_room_is_for_and_what_was_compared(decision, words):
    line = describe({"seq": 1, "time": 0, "job": "subject"} | decision)
    assert line.partition("subject")[2].strip() == words
