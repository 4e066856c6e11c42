"""The words for the running jobs that hold a job's room, and for why they are not evicted."""

from moorage_engine.state import Job
from moorage_views.explaining.phrases import Row, against_quota, amounts, count, joined, moment, resource, some

EVICTIONS = {
    "parked": "Nobody is evicted for a job that a user_limit holds back.",
    "not_first": "Nobody is evicted for it yet: in a fifo queue only the first job makes room.",
    "overdue": "Nobody is evicted for it: its start is due, and it only waits for tasks to stop.",
    "too_little_on_nodes": "Even without all that it may take, the nodes could not hold it, so nobody is evicted.",
    "too_little_under_limits": "Even without all that it may take, it would pass a limit, so nobody is evicted.",
    "reserved": "The room that it could clear is reserved for others, so nobody is evicted.",
    "not_all_at_once": (
        "It may not take all of that at once: a queue gives only what it has borrowed, and an elastic job keeps its "
        "minimum. No lawful part of it was found to be enough, so nobody is evicted."
    ),
}


def of_holders(holders: Row, job: Job, now: float, where: str = "") -> str:
    """For all that have one protection."""
    one, queues = holders["count"] == 1, some(holders["queues"], holders["queue_count"])
    who = f"{some(holders['jobs'], holders['count'])} (queue{'s' * (holders['queue_count'] > 1)} {queues})"
    text = f"{who} hold{'s' * one} {amounts(holders['holds'])}{where}{_protection(holders, job, now)}"
    if holders["protection"] == "stopping":
        return text
    if holders["first_end"] is None:
        return f"{text} {'It has no' if one else 'None of them has a'} time limit."
    return f"{text} {'It' if one else 'The first of them'} ends by {moment(holders['first_end'], now)}."


def of_holder(holder: Row, alike: Row, job: Job, now: float) -> str:
    """`alike` are all holders with its protection, and have the figures."""
    alone = alike | {
        "count": 1,
        "jobs": [holder["job"]],
        "queue_count": 1,
        "queues": [holder["queue"]],
        "holds": holder["holds"],
        "spare": holder["spare"],
        "lowest_priority": holder["priority"],
        "highest_priority": holder["priority"],
        "first_end": holder["ends_by"],
        "until": holder.get("safe_until", holder["ends_by"]),
        "evicted_for": [holder["for"]] if "for" in holder else [],
    }
    return of_holders(alone, job, now, f" on {some(holder['nodes'], holder['node_count'])}")


def _protection(holders: Row, job: Job, now: float) -> str:
    one, protection = holders["count"] == 1, holders["protection"]
    they, be = ("it", "is") if one else ("they", "are")
    if protection == "stopping":
        overdue = holders["until"] < now
        kill = f"{they} should have been killed at" if overdue else f"{they} will be killed at"
        for_whom = f" for {some(holders['evicted_for'])}" if holders["evicted_for"] else ""
        return f", and {be} stopping{for_whom}: {kill} {moment(holders['until'], now)}."
    if protection == "none":
        return ", and may be evicted."
    if protection in ("growth", "went_first"):
        return "."
    text = f", and cannot be evicted: {_why_not(holders, job, now)}."
    if spare := holders["spare"]:
        tasks = f"{count(spare, 'task')} above {'its' if one else 'their'} minimum"
        if holders["shrinkable"]:
            return f"{text} Of the {tasks}, {job.name} may take some."
        return f"{text} Nor {'does it' if one else 'do they'} give back the {tasks}{_why_not_back(holders, job)}."
    return text


def _why_not(holders: Row, job: Job, now: float) -> str:
    one, figures = holders["count"] == 1, holders.get("figures", {})
    they, their, be, s = ("it", "its", "is", "s") if one else ("they", "their", "are", "")
    lowest, highest = holders["lowest_priority"], holders["highest_priority"]
    priority = f"{their} priority ({lowest}{f' to {highest}' * (highest > lowest)})"
    no_lower = f"{priority} is not below that of {job.name} ({job.priority})"
    match holders["protection"]:
        case "required_node":
            return f"{they} require{s} {their} node"
        case "not_preemptible":
            return f"{they} {be} not preemptible"
        case "priority":
            return no_lower
        case "preempt_never":
            return f"queue {job.queue} has preempt: never"
        case "displaced":
            lost = f"{job.name} lost its own room to another queue"
            return f"{lost}, and may not pass that on while {_beyond_quota(figures)}"
        case "not_entitled":
            return f"{job.name} has nothing to reclaim, since {_beyond_quota(figures)}"
        case "entitled":
            used = against_quota(figures["usage"], figures["quota"])
            return f"queue {figures['queue']} borrows nothing, with {used}"
        case "entitled_at_minimum":
            return f"at {their} minimum size {they} would be within the quota"
        case "even_share":
            return (
                f"rebalancing stops at an even share, and without {'it' if one else 'any one of them'} queue "
                f"{figures['queue']}, now at {figures['share']:.3g}, would fall below "
                f"the share of {holders['share_with_job']:.3g} that {job.name} would give its own"
            )
        case "reclaim_never":
            return f"queue {job.queue} has reclaim: never"
        case "reclaim_priority":
            return f"queue {job.queue} has reclaim: lower_priority, and {no_lower}"
        case _:
            first = "" if one else ", for the first of them"
            return f"min_runtime protects {'it' if one else 'them'} until {moment(holders['until'], now)}{first}"


def _beyond_quota(figures: Row) -> str:
    usage, size, quota = figures["usage"], figures["size"], figures["quota"]
    if not quota:
        return f"queue {figures['queue']} has no quota" + (f" of {joined(map(resource, size), 'or')}" if size else "")
    passed = {name: most for name, most in quota.items() if usage[name] + size[name] > most} or quota
    with_it = {name: round(usage[name] + size[name], 3) for name in passed}
    return f"it would take queue {figures['queue']} to {against_quota(with_it, passed)}"


def _why_not_back(holders: Row, job: Job) -> str:
    if holders["queues"] == [job.queue]:
        return ", for a job of lower priority"
    return "" if holders["protection"] == "entitled" else ": only a borrower does, to a queue with no higher share"
