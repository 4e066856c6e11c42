"""The words for a waiting job's place in its queue, and for when it will start."""

from moorage_engine.state import Job
from moorage_views.explaining.phrases import Row, count, duration, joined, moment, some

_NO_PROMISE = "No start time can be promised"
_ENDLESS = f"{_NO_PROMISE}, because jobs without a time limit, or their reservations, are in its way."


def of_place(place: Row, job: Job) -> str:
    among = f"that wait for node {job.required_node}" if job.required_node else f"that wait in queue {job.queue}"
    if place["of"] == 1:
        return f"It is the only job {among.replace('wait', 'waits', 1)}."
    if place["order"] == "greedy" and place["shortest_first"]:
        return f"It is number {place['tried_as']:,} of {count(place['of'], 'job')} {among}, shortest time limit first."
    if place["position"] == 1:
        return f"It is the first of {count(place['of'], 'job')} {among}."
    rest = ", and the others are tried shortest time limit first" if place["shortest_first"] else ""
    if place.get("tried_as", place["position"]) != place["position"]:
        rest += f", which makes it number {place['tried_as']:,}"
    first = f"{place['first']} is the first{rest}"
    return f"It is number {place['position']:,} of {count(place['of'], 'job')} {among}; {first}."


def of_shares(place: Row) -> str:
    shares = [f"queue {it['queue']} is at {it['share']:.3g} plus {it['past_share']:.3g}" for it in place["shares"]]
    return (
        "Entitled jobs go first, and then the queue with the lowest share plus past share. The past fades with a "
        f"half-life of {duration(place['usage_half_life'])}: {joined(shares)}."
    )


def of_promise(promise: Row, now: float) -> str:
    nodes = promise.get("nodes")
    room = f"room on {some(nodes, promise['node_count'])}" if nodes else "room under its limits"
    passes = "outranks it or is ahead of it by fair share," if promise["by_fair_share"] else "outranks it"
    match promise["prospect"]:
        case "claim" | "guaranteed" if promise["start_by"] < now:
            return (
                f"It was to start by {moment(promise['start_by'], now)}, and holds {room}. "
                "It is late because tasks in its way have not been reported ended."
            )
        case "claim":
            return f"It has claimed {room}, and starts by {moment(promise['start_by'], now)} at the latest."
        case "guaranteed":
            return (
                f"It has reserved {room}, and starts by {moment(promise['start_by'], now)} at the latest, "
                f"unless another job {passes} or the cluster changes."
            )
        case "open_ended":
            return f"{_ENDLESS} It has reserved {room}, and starts once that is free."
        case "too_early":
            return f"{_ENDLESS} It gets a reservation at {moment(promise['reserves_at'], now)}, by reserve_after."
        case "due":
            return "It is due a reservation, which the scheduler has yet to make."
        case "greedy":
            return f"{_NO_PROMISE}: its queue is greedy and reserves nothing, so other jobs can pass it for ever."
        case "not_first":
            return f"{_NO_PROMISE} yet: only the first job of a queue gets a reservation."
        case _:
            return f"{_NO_PROMISE}: it needs a node that jobs which require that node have reserved."
