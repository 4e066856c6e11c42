"""What `demand`, a dry run and the cluster's gauges cost in a full cluster.

usage: python -m tools.bench.demand [NODES [WAITING]]

The state is in memory already, as in a gateway. The times include those of every fork, and each answer is checked.
"""

import gc
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from moorage_journal.history import History
from moorage_views.copies import and_undo
from moorage_views.demand import demand_in
from moorage_views.dry_run import dry_run_in
from moorage_views.gauges import cluster_gauges
from moorage_views.view import View

from .full_cluster import Cluster

SUBMISSION = b'{"type": "job.submitted", "job": "new", "queue": "q0", "priority": 1, "resources": {"gpu": 8}}'


def measure(name: str, work: Callable[[], Any], expected: Callable[[Any], object]) -> None:
    began, before = time.monotonic(), os.times()
    answer = and_undo(work)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    if not expected(answer):
        raise SystemExit(f"{name}: unexpected answer: {str(answer)[:1000]}")
    print(f"{name:32}{cpu:>6.2f} s of CPU{time.monotonic() - began:>8.2f} s in all")


def fills(most: int, demand: dict[str, Any]) -> bool:
    (kind,) = demand["kinds"]
    return bool(kind["more"] and 0.99 * most <= kind["add"] <= most)


def main() -> None:
    nodes, waiting = (*map(int, sys.argv[1:]), *(5000, 100_000)[len(sys.argv) - 1 :])
    gc.disable()  # as in a fork
    view = View(History(Cluster(nodes, waiting).decider.state))
    print(f"{nodes:,} nodes, {sum(not job.attempt for job in view.state.jobs.values()):,} waiting jobs")
    measure("a dry run that evicts", partial(dry_run_in, view, SUBMISSION), lambda answer: answer["evicted"])
    measure("the cluster's gauges", partial(cluster_gauges, view), lambda gauges: gauges["moorage_queue_jobs"])
    for most in 1000, 10_000:
        measure(f"demand --most {most}", partial(demand_in, view, most=most), partial(fills, most))


if __name__ == "__main__":
    main()
