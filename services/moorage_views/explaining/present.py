"""How a job that has not finished stands now."""

from moorage_engine.accounting import NEVER
from moorage_engine.explain import explain_growth, explain_wait
from moorage_engine.explain.findings import Findings, Wait
from moorage_engine.index.whole import Index
from moorage_engine.state import Attempt, Job, Phase, State
from moorage_journal.codec import as_json
from moorage_schemas import limits
from moorage_schemas.values import written
from moorage_views.explaining import holders, nodes, obstacles, prospects, whereabouts
from moorage_views.explaining.hardware import on_flavors
from moorage_views.explaining.nearest import nearest
from moorage_views.explaining.phrases import Row, count, duration, moment, some

_SENTENCES_OF_A_KIND = 4
_OTHERS = {"reservation": "reservation", "keep": "keeping queue", "nodes": "group", "resource": "resource"}


def nothing_in_the_way() -> Row:
    return {
        "reason": None,
        "growth_reason": None,
        "start_by": None,
        "flavors": {},
        "other_flavors": [],
        "other_flavors_omitted": 0,
        "blocked_by": [],
        "omitted": {},
        "holders": [],
        "eviction": None,
        "fits_until": None,
        "place": None,
        "promise": None,
        "summary": [],
    }


def standing_of(index: Index, job: Job, most: int = limits.EXPLAINED_OF_A_KIND) -> Row:
    """The part of an explanation that needs no journal. The moment is the state's time."""
    now = written(index.state.time)
    if attempt := job.attempt:
        return _with_tasks(index, job, attempt, most)
    findings = explain_wait(index, job, most)
    row = _on_each_flavor(findings, index.state, job)
    is_parked = job in index.places and findings.place is None
    waited = (index.state.time - job.waiting_since) / 1000
    waits = "is parked" if is_parked else f"has waited {duration(waited, units=2)}" if waited >= 1 else "waits"
    row["summary"].insert(0, f"{job.name} {waits}, because {obstacles.because(row)}.")
    if findings.fits_until:
        longest = duration((findings.fits_until - index.state.time) / 1000, units=2)
        row["summary"].append(f"With a time limit of {longest} or less it would start now, and end in time.")
    if is_parked:
        row["summary"].append("Until that changes it has no place in the queue, reserves nothing and blocks nobody.")
    if row["place"]:
        row["summary"].append(prospects.of_place(row["place"], job))
    if row["place"] and "shares" in row["place"]:
        row["summary"].append(prospects.of_shares(row["place"]))
    if row["promise"]:
        row["start_by"] = row["promise"].get("start_by")
        row["summary"].append(prospects.of_promise(row["promise"], now))
    return row | {"reason": findings.reason}


def _with_tasks(index: Index, job: Job, attempt: Attempt, most: int) -> Row:
    findings = explain_growth(index, job, most)
    row = nothing_in_the_way() | (_in_words(findings, index.state, job) if findings else {})
    now = written(index.state.time)
    opening = _stopping(job, attempt, now) if attempt.stop else _running(index.state, job, attempt, now)
    if findings:
        opening.append(f"It does not grow, because {obstacles.because(row)}.")
        for group in [blocker["group"] for blocker in row["blocked_by"] if blocker["kind"] == "nodes"]:
            opening += whereabouts.of_its_bounds(job, group)
        row["summary"] += ["Growth evicts nobody."] if row["holders"] else []
    return row | {
        "reason": attempt.stop.reason if attempt.stop else None,
        "growth_reason": findings.reason if findings else None,
        "flavors": job.shape.flavors,
        "summary": opening + row["summary"],
    }


def _running(state: State, job: Job, attempt: Attempt, now: float) -> list[str]:
    size, full = sum(attempt.counts.values()), sum(job.shape.counts.values())
    tasks = f"{size:,} of its {count(full, 'task')}" if size < full else count(size, "task")
    where = some(sorted({task.node.name for task in attempt.tasks.values()})) + whereabouts.of_its_place(job, attempt)
    since = moment(written(attempt.admitted), now)
    summary = [f"{job.name} is {job.phase}, with {tasks} on {where}. It was admitted at {since}."]
    summary += whereabouts.of_its_preference(state, job, attempt)
    if (ended := size - sum(attempt.live.values())) > 0:
        summary.append(f"{ended:,} of them {'has' if ended == 1 else 'have'} succeeded.")
    if job.phase is Phase.STARTING:
        late = sorted({task.node.name for task in attempt.tasks.values() if not task.started})
        summary.append(
            f"No start has been reported for {count(attempt.unstarted, 'task')} on {some(late)}. After the "
            f"start_timeout of {duration(state.policy.start_timeout / 1000)} it is stopped, and waits again."
        )
    if attempt.deadline != NEVER:
        summary.append(f"Its time limit ends at {moment(written(attempt.deadline), now)}.")
    if size < full and not job.elastic:
        summary.append("That was the largest size that fitted, and it keeps it, since it is not elastic.")
    return summary


def _stopping(job: Job, attempt: Attempt, now: float) -> list[str]:
    assert attempt.stop
    where, killed = sorted({task.node.name for task in attempt.tasks.values()}), written(job.killed_at)
    grace = "Its grace ended at {}, so the executor there is slow or down." if killed < now else "Its grace ends at {}."
    then = "waits again" if attempt.stop.requeue and not job.cancelled else "finishes"
    return [
        f"{job.name} is stopping, and {then} once its {count(len(attempt.tasks), 'task')} on {some(where)} "
        f"{'has' if len(attempt.tasks) == 1 else 'have'} ended.",
        grace.format(moment(killed, now)),
    ]


def _on_each_flavor(wait: Wait, state: State, job: Job) -> Row:
    """A sentence that holds for several flavors is said once."""
    row = nothing_in_the_way() | _in_words(wait, state, job)
    others = row["other_flavors"] = [_in_words(findings, state, job) for findings in wait.other_flavors]
    summary = row["summary"]
    if others and any(group.min_count > 1 for group in job.shape.groups.values()):
        summary.insert(0, "All tasks of a group run on one flavor.")
    for other in others[:_SENTENCES_OF_A_KIND]:
        where = on_flavors(other["flavors"])
        summary.append(f"{where[0].upper()}{where[1:]}, {obstacles.reason_of(other)}.")
        summary += [sentence for sentence in other["summary"] if sentence not in summary]
    if rest := len(others[_SENTENCES_OF_A_KIND:]) + wait.other_flavors_omitted:
        summary.append(f"It is tried on {count(rest, 'more choice')} of flavors too.")
    return row


def _in_words(findings: Findings, state: State, job: Job) -> Row:
    now = written(state.time)
    row: Row = {"eviction": None, "fits_until": None, **as_json(findings)}
    row["blocked_by"] = [{"kind": blocker.kind} | as_json(blocker) for blocker in findings.blocked_by]
    for alike in row["holders"]:
        alike["text"] = holders.of_holders(alike, job, now)
    for blocker in row["blocked_by"]:
        _add_nearest(blocker, state)
        for cause in blocker.get("causes", ()):
            cause["text"] = nodes.of_cause(cause)
        if blocker["kind"] == "holder":
            blocker["text"] = holders.of_holder(blocker, row["holders"][blocker["alike"]], job, now)
        else:
            blocker["text"] = obstacles.WORDS[blocker["kind"]](blocker, now)
    row["summary"] = _summed_up(row)
    if row.pop("also_no_room"):
        row["summary"].append("The nodes have too little free room for it, too.")
    return row


def _summed_up(row: Row) -> list[str]:
    summary = []
    for kind in dict.fromkeys(blocker["kind"] for blocker in row["blocked_by"]):
        listed = [blocker for blocker in row["blocked_by"] if blocker["kind"] == kind]
        total = len(listed) + row["omitted"].get(kind, 0)
        if kind == "holder":
            told = row["holders"][:_SENTENCES_OF_A_KIND]
            rest, noun = total - sum(alike["count"] for alike in told), "job"
        else:
            told = listed if kind == "limit" else listed[: 1 if kind == "ahead" else _SENTENCES_OF_A_KIND]
            rest, noun = total - len(told), _OTHERS.get(kind, "job")
        summary += [entry["text"] for entry in told]
        if rest and kind != "ahead":
            summary.append(f"{count(rest, f'more {noun}')} {'is' if rest == 1 else 'are'} in its way.")
    return [*summary, holders.EVICTIONS[row["eviction"]]] if row["eviction"] else summary


def _add_nearest(blocker: Row, state: State) -> None:
    """For a name that may be misspelt."""
    if blocker.get("cause") == "unknown_queue":
        blocker["nearest"] = nearest(blocker["queue"], state.queues)
    elif blocker["kind"] == "node" and blocker["cause"] == "unknown":
        blocker["nearest"] = nearest(blocker["node"], state.nodes)
    elif blocker["kind"] == "resource":
        blocker["nearest"] = nearest(blocker["resource"], state.lanes.names)
    for cause in blocker.get("causes", ()):
        if (flavor := cause.get("flavors", [""])[0]) and flavor not in state.lanes.flavors:
            cause["nearest"] = nearest(flavor, state.lanes.flavors)
