"""The words for each thing that happened to a job. A fact arrives as the journal's JSON."""

from collections.abc import Callable, Iterator

from moorage_views.explaining.hardware import of_a_place, of_a_start
from moorage_views.explaining.phrases import (
    Row,
    against_quota,
    amounts,
    count,
    duration,
    each,
    joined,
    moment,
    sentence,
    some,
)
from moorage_views.quoting import without_quoted_env

_ADMITTED = {
    "fits": "it fitted",
    "backfill": "it fitted without delaying the jobs ahead of it",
    "reservation_met": "it held a reservation, and the room was free",
    "claim_met": "the room that it had claimed was free",
}
_RESERVED = {
    "first_in_queue": "it was the first of its queue",
    "waited_too_long": "it had waited for reserve_after",
    "earlier_start": "an earlier start could be guaranteed",
    "cannot_be_kept": "its earlier reservation could no longer be kept",
    "making_room": "tasks were stopping there",
    "required_node": "it requires that node",
    "outranked": "a job that outranks it took the room that it had reserved",
    "fair_share": "a job of a queue that had used less of its share took the room that it had reserved",
}
_UNRESERVED = {
    "outranked": "{other} outranks it, and took the room",
    "fair_share": "{other} took the room, since its queue had used less of its share",
    "taken_over": "{other} is ahead of it in its queue",
    "cannot_be_kept": "a node, a queue or a job had changed",
    "held": "it was held",
    "engine_error": "the scheduler had failed",
}
_OUTCOMES = {
    "succeeded": "Succeeded",
    "failed": "Failed",
    "cancelled": "Finished as cancelled",
    "timed_out": "Timed out",
}


def nodes_of(fact: Row) -> list[str]:
    tasks = fact.get("start") or fact.get("stop") or ()
    return list(fact.get("nodes") or dict.fromkeys(task["node"] for task in tasks))


def rule_of(taking: Row) -> str:
    """By which a job lost room to another, with the figures that were compared."""
    loser, taker = taking["figures"], taking["for_figures"]
    priorities = f"priority {taker['priority']} against {loser['priority']}"
    match taking["reason"]:
        case "reclaim":
            return f"reclaim: {_usage(loser)}, so it was borrowing; {_usage(taker, with_it=True)}"
        case "rebalance":
            shares = f"share {loser['share']:.3g} against {taker['share']:.3g} for queue {taker['queue']} with the job"
            return f"rebalancing: {_usage(loser)}, with {shares}"
        case "higher_priority":
            return f"higher priority in queue {loser['queue']}: {taker['priority']} against {loser['priority']}"
        case "required_node":
            return f"the rule for a required node: {priorities}"
        case "giving_back" if loser["queue"] == taker["queue"]:
            return f"giving back tasks above the minimum, within queue {loser['queue']}: {priorities}"
        case "giving_back":
            shares = f"share {loser['share']:.3g} against {taker['share']:.3g} for queue {taker['queue']}"
            return f"giving back tasks above the minimum: {_usage(loser)}, with {shares}"
    return str(taking["reason"])


def of_event(event: Row) -> str:
    """For one that was behind a decision."""
    by = f" by {event['by']}" if event["by"] else ""
    match event["type"]:
        case "job.submitted":
            return f"{event['job']} was submitted{by}"
        case "job.updated":
            return f"{event['job']} was changed{by}"
        case "queue.set":
            quota = f", to a quota of {each(event['quota'])}" if event["quota"] else ""
            return f"queue {event['queue']} was set{by}{quota}"
        case "node.cordoned":
            return f"node {event['node']} was drained{by}"
    return f"node {event['node']} was removed{by}"


def _usage(figures: Row, with_it: bool = False) -> str:
    """Of a queue that borrows, only what it borrows."""
    queue, usage, size, quota = (figures[key] for key in ("queue", "usage", "size", "quota"))
    if with_it:
        usage = {name: round(usage[name] + size[name], 3) for name in usage}
    borrowed = {name: owed for name, owed in quota.items() if usage.get(name, 0) > owed}
    used = against_quota(usage, borrowed or quota) if quota else f"{amounts(usage)} without a quota"
    return f"queue {queue} {'came to' if with_it else 'used'} {used}"


def _standing(fact: Row) -> str:
    figures = fact.get("figures")
    if not figures:
        return ""
    past = f" The past share of its queue was {figures['past_share']:.3g}." if "past_share" in figures else ""
    if not figures["quota"]:
        return past
    return f" With it, {_usage(figures, with_it=True)}{'' if figures['entitled'] else ', so it borrowed'}.{past}"


def _submitted(event: Row, now: float) -> str:
    by, user = event.get("by") or event.get("user"), event.get("user")
    who = (f" by {by}" if by else "") + (f" for {user}" if user and user != by else "")
    groups = [_group(group) for group in event["groups"]]
    return f"Submitted{who} to queue {event['queue']}: {', '.join([some(groups), *_settings(event)])}."


def _group(group: Row) -> str:
    fewest = group.get("min_count", group["count"])
    tasks = (f"{fewest:,} to " if fewest < group["count"] else "") + count(group["count"], "task")
    if any(group["resources"].values()):
        tasks += f" of {amounts(group['resources'])}"
    return f"{tasks} on flavor {some(group['flavors'], word='or')}" if group.get("flavors") else tasks


def _settings(event: Row) -> Iterator[str]:
    flags = {"elastic": event.get("elastic"), "not preemptible": event.get("preemptible") is False}
    yield from (word for word, is_set in flags.items() if is_set)
    if event.get("priority") or (event["type"] == "job.updated" and "priority" in event):
        yield f"priority {event['priority']}"
    if "time_limit" in event:
        yield f"time limit {duration(event['time_limit'])}"
    if "required_node" in event:
        yield f"on node {event['required_node']}"
    for wish, label in event.get("topology", {}).items():
        yield f"{'all' if wish == 'required' else 'preferably'} in one {label}"
    if "counts" in event:
        yield f"full size {some([f'{name}={number}' for name, number in event['counts'].items()])}"
    if event.get("held") or (event["type"] == "job.updated" and "held" in event):
        yield "held" if event["held"] else "released"


def _by(event: Row) -> str:
    return f" by {event['by']}" if event.get("by") else ""


def _reject(reject: Row, now: float) -> str:
    return sentence(f"an event that named it was rejected: {without_quoted_env(reject['message'])}")


def _admit(admit: Row, now: float) -> str:
    again = f" again (attempt {admit['attempt']})" if admit["attempt"] > 1 else ""
    tasks = f"{count(len(admit['start']), 'task')} on {some(nodes_of(admit))}{of_a_start(admit)}"
    late = ""
    if "late_since" in admit:
        late = f" Slow stops made it {duration(now - admit['late_since'], units=2)} late."
    return f"Admitted{again} with {tasks}: {_ADMITTED.get(admit['reason'], admit['reason'])}.{_standing(admit)}{late}"


def _reserve(reserve: Row, now: float) -> str:
    room = f"room on {some(nodes_of(reserve))}" if reserve["nodes"] else "room under its limits"
    room += of_a_place(reserve.get("flavors"), None, {})
    when = "with no start time"
    if reserve["start_by"] is not None:
        when = "to start by " + moment(reserve["start_by"], now, "{} later").replace("just now", "at once")
    why = _RESERVED.get(reserve["reason"], reserve["reason"])
    return f"{'Claimed' if reserve.get('claim') else 'Reserved'} {room}, {when}: {why}."


def _unreserve(unreserve: Row, now: float) -> str:
    why = _UNRESERVED.get(unreserve["reason"], f"it was parked, as {unreserve['reason']}")
    return f"Lost its reservation: {why.format(other=unreserve.get('for', 'another job'))}."


def _preempt(preempt: Row, now: float) -> str:
    where = f" from {some(nodes_of(preempt))}" if preempt["stop"] else ""
    return f"Evicted{where} to make room for {preempt['for']}, by {rule_of(preempt)}."


def _resize(resize: Row, now: float) -> str:
    size, nodes = count(sum(resize["counts"].values()), "task"), some(nodes_of(resize))
    if resize.get("start"):
        more = f"{len(resize['start']):,} more in idle room on {nodes}{of_a_start(resize)}"
        return f"Grew to {size}, with {more}.{_standing(resize)}"
    shrank = f"Shrank to {size}, with {len(resize.get('stop', ())):,} fewer on {nodes}"
    if "for" in resize:
        return f"{shrank}, to make room for {resize['for']}, by {rule_of(resize)}."
    back_off = f" It may grow again after {duration(resize['retry_at'] - now)}." if "retry_at" in resize else ""
    return f"{shrank}: {_cause(resize)}.{back_off}"


def _stop(stop: Row, now: float) -> str:
    then = ""
    if stop["requeue"]:
        then = " It waits again" + (f" after {duration(stop['retry_at'] - now)}." if "retry_at" in stop else ".")
    return f"Stopped: {_cause(stop)}.{then}"


def _cause(decision: Row) -> str:
    cause, figures = decision.get("cause", {}), decision.get("figures", {})
    task, node = f"task {cause.get('task')} on {cause.get('node')}", f"node {cause.get('node')}"
    code = f" with exit code {cause['exit_code']}" if "exit_code" in cause else ""
    said = f" ({cause['message']})" if cause.get("message") else ""
    match decision["reason"]:
        case "cancelled":
            return "it was cancelled"
        case "count_lowered":
            return "its full size was lowered"
        case "time_limit":
            length = f" of {duration(figures['time_limit'])}" if figures else ""
            return f"its time limit{length} had passed"
        case "task_failed":
            retries = figures.get("retries")
            tries = f"; that was failure {figures['failures']}, and retries is {retries}" if retries else ""
            return f"{task} failed{code}{said}{tries}"
        case "task_stopped":
            return f"{task} was stopped unasked{code}{said}"
        case "node_lost":
            return f"{node} was removed{said}"
        case "node_drained":
            return f"{node} was drained{said}"
        case "start_timeout":
            within = f" of {duration(figures['start_timeout'])}" if figures else ""
            return f"{task} was not reported started within the start_timeout{within}"
    return str(decision["reason"])


def _finish(finish: Row, now: float) -> str:
    outcome = _OUTCOMES.get(finish["outcome"], finish["outcome"])
    return f"{outcome}: {_cause(finish)}." if finish["outcome"] == "failed" else f"{outcome}."


def _made_room(made: Row, now: float) -> str:
    by_rule: dict[object, list[Row]] = {}
    for victim in made["victims"]:
        figures = victim.get("figures", {})
        priority = victim["reason"] != "reclaim" and figures.get("priority")
        by_rule.setdefault((victim["type"], victim["reason"], figures.get("queue"), priority), []).append(victim)
    parts = [_loss(victims) for victims in by_rule.values()]
    more = made["victim_count"] - len(made["victims"])
    return " ".join([*parts, f"{count(more, 'more job')} gave way to it too."] if more else parts)


def _loss(victims: list[Row]) -> str:
    first, names = victims[0], some([victim["job"] for victim in victims])
    if first["type"] == "unreserve":
        return f"{names} lost {'its reservation' if len(victims) == 1 else 'their reservations'} to it."
    verb = f"{'was' if len(victims) == 1 else 'were'} {'evicted' if first['type'] == 'preempt' else 'shrunk'}"
    return f"{names} {verb} to make room for it, by {rule_of(first)}."


WORDS: dict[str, Callable[[Row, float], str]] = {
    "job.submitted": _submitted,
    "job.updated": lambda event, now: f"Changed{_by(event)}: {joined(_settings(event))}.",
    "job.cancelled": lambda event, now: f"Cancelled{_by(event)}.",
    "job.held_for_error": lambda event, now: f"Held, because the scheduler failed on it: {event['message']}",
    "job.displaced": lambda fact, now: "Lost the room that it was about to get, to a queue with a better claim to it.",
    "reject": _reject,
    "admit": _admit,
    "running": lambda running, now: "Running: every task was reported started.",
    "reserve": _reserve,
    "unreserve": _unreserve,
    "preempt": _preempt,
    "resize": _resize,
    "stop": _stop,
    "finish": _finish,
    "made_room": _made_room,
}
