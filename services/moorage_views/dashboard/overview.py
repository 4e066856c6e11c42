"""What every view of the dashboard needs: the moment among all others, the cluster's totals, and the queue tree."""

from collections import Counter
from contextlib import aclosing

from moorage_engine.state import Phase, Policy
from moorage_journal.moments import Moment
from moorage_journal.timeline import Timeline
from moorage_schemas import limits
from moorage_schemas.values import written
from moorage_views.answers import Answers
from moorage_views.dashboard.node_map import main_resource
from moorage_views.hardware import Stock, stock_by_flavor, stock_of
from moorage_views.listings import Row, list_queues
from moorage_views.view import View

_YEAR = 365 * 86_400_000
_OF_A_QUEUE = (
    *("queue", "parent", "owed", "limit", "usage", "waiting", "running"),
    *("order", "backfill_order", "weight", "share", "past_share"),
)


async def overview(answers: Answers, at: str | None, begin: int | None) -> Row:
    last = (answers.present or await answers.view()).history.chain
    view = await answers.view(at)
    state = view.state
    now = max(answers.timeline.present(last.time), view.time) if at else view.time
    phases = Counter(job.phase for job in state.jobs.values())
    stock, flavors = stock_of(state, list(state.nodes.values())), stock_by_flavor(state)
    # Queues count a resource on a flavor only once one of them names it.
    flavored = {
        f"{name}@{flavor}": figures
        for flavor, its in flavors.items()
        for name, figures in _resources(its).items()
        if f"{name}@{flavor}" in state.lanes
    }
    return {
        "cluster": answers.log.cluster,
        "step": view.step,
        "time": written(view.time),
        "begin": written(now if begin is None else begin),
        "now": written(now),
        "last_step": max(last.step, view.step),
        "growing": answers.timeline.is_live,
        "resource": main_resource(stock.size),
        "resources": dict(sorted((_resources(stock) | flavored).items())),
        "bad_devices": stock.bad_devices,
        "flavors": [
            {"flavor": flavor, "nodes": its.nodes, "resources": _resources(its), "bad_devices": its.bad_devices}
            for flavor, its in flavors.items()
        ],
        "policy": _policy(state.policy),
        "nodes": {"total": len(state.nodes), "cordoned": sum(node.cordon is not None for node in state.nodes.values())},
        "jobs": {phase.value: phases[phase] for phase in Phase if phase is not Phase.FINISHED},
        "reservations": len(state.holders),
        "queues": _tree(view),
        "queues_left_out": max(len(state.queues) - limits.DASHBOARD_QUEUES, 0),
    }


async def beginning(timeline: Timeline) -> int | None:
    """Where a slider begins. A simulation sets its cluster up at time 0, which can be decades before a trace's jobs."""
    span = await timeline.span()
    if span.first_time or not span.last_time:
        return span.first_time if span.last_step else None
    after = (await timeline.locate(Moment("time", 0))).step + 1
    async with aclosing(timeline.steps(after, after)) as steps:
        time = (await anext(steps)).time
    return time if time > _YEAR else 0


def _resources(stock: Stock) -> Row:
    return {
        name: {"size": written(size), "used": written(stock.used.get(name, 0))} for name, size in stock.size.items()
    }


def _policy(policy: Policy) -> Row:
    return {
        "placement": policy.placement,
        "topology_levels": policy.topology_levels,
        "rebalance": policy.rebalance,
        "usage_half_life": written(policy.usage_half_life),
        "reserve_after": written(policy.reserve_after),
        "start_timeout": written(policy.start_timeout),
        "resize_cooldown": written(policy.resize_cooldown),
    }


def _tree(view: View) -> list[Row]:
    """Where there are too many queues, the deepest are left out."""
    state = view.state
    kept = set(sorted(state.queues.values(), key=lambda queue: len(queue.path))[: limits.DASHBOARD_QUEUES])
    return [
        {name: row[name] for name in _OF_A_QUEUE} | {"depth": len(queue.path) - 1, "leaf": not queue.children}
        for row in list_queues(view)
        if (queue := state.queues[row["queue"]]) in kept
    ]
