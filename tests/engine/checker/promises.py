"""Point 6: a job with a `start_by` starts by then, unless the rules excuse it."""

from dataclasses import replace

from tests.engine.checker import figures
from tests.engine.checker.binding import is_ahead, outranks
from tests.engine.checker.faults import require
from tests.engine.checker.room import Room
from tests.engine.checker.scene import Hold, Scene

_CHANGES = {"node.set", "node.cordoned", "node.removed", "queue.set", "queue.removed", "job.updated"}


def check_reserving(scene, decision):
    job = scene.books.jobs[decision.job]
    hold = Hold(scene.books, job, decision)
    job.judge_on(hold.flavors)
    if decision.start_by is None and not job.required_node and job not in scene.books.reservations:
        require(scene.now >= job.waiting_since + scene.books.reserve_after, "reserves before reserve_after", decision)
    if decision.start_by is not None and not decision.claim:
        gone = [task for task in scene.live if task.promised_end <= max(decision.start_by, scene.now)]
        room = Room(
            _with_own_reservation(scene, job),
            job,
            hold.counts,
            sure=False,
            gone=gone,
            start_by=max(decision.start_by, scene.now),
        )
        is_its_own = room.holds_placement(hold.plan, hold.nodes) and not room.obstacle()
        require(is_its_own, "reserves room that is not its to take", decision)
    if not decision.claim:
        figures.check_getting(scene, decision, job, hold.counts)


def _with_own_reservation(scene, job):
    """One that is dropped and made again within a step keeps its standing."""
    if job in scene.holds or job not in scene.books.reservations:
        return scene
    holds = scene.holds | {job: Hold(scene.books, job, scene.books.reservations[job])}
    return Scene(scene.books, scene.tasks, holds, scene.displaced)


def outranked_by(scene, job, counts, holders):
    """Those of the holders that may lose their room to this job. `holders` has their announcements."""
    amounts = job.amounts(counts)
    holds = [
        scene.holds.get(other) or Hold(scene.books, other, replace(told, claim=False))
        for other, told in holders.items()
    ]
    for hold in holds:
        if hold.job is not job:
            hold.job.judge_on(hold.flavors)
    return {
        hold.job
        for hold in holds
        if hold.job is not job and (outranks(scene, job, amounts, hold) or is_ahead(scene, job, hold) is not False)
    }


def check_none_put_off(before, scene, step, outranked, evictors):
    """`before` has the reservations with which the step began."""
    if any(fact.type in _CHANGES for fact in step):
        return
    has_new_levels = any(fact.type == "policy.set" and fact.topology_levels is not None for fact in step)
    for job, old in before.items():
        new = scene.holds.get(job)
        if has_new_levels and job.spec.topology and job.spec.topology.required:
            continue  # its domain may have been split
        if old.start_by is None or job not in scene.waiting or job in outranked:
            continue
        if new and new.start_by is not None and new.start_by <= max(old.start_by, scene.now):
            continue
        if job in evictors and new and new.claim and scene.now <= old.start_by:
            continue  # it waits only for its victims to stop
        require(_is_taken_over(scene, job, old, step), "a promised start is put off", old, new and new.announcement)


def _is_taken_over(scene, job, old, step):
    started = [scene.books.jobs[fact.job] for fact in step if fact.type == "admit"]
    ahead = [other for other in (*scene.waiting, *started) if other.place < job.place]
    if job.required_node:
        return any(other.required_node for other in ahead)
    if old.claim:
        return False
    is_fifo = scene.books.queues[job.queue].order == "fifo"
    ahead = [other for other in ahead if other.queue == job.queue]
    # One with a required node holds its reservation beside the queue's.
    return any(is_fifo or (not other.required_node and (other in scene.holds or other in started)) for other in ahead)


def check_none_late(scene, until):
    """No further step comes before `until`, so whoever is due by then must be waiting for tasks that overrun."""
    due = [hold for hold in scene.as_it_is().holds.values() if hold.start_by is not None and hold.start_by < until]
    overrunning = [task for task in scene.tasks if task.promised_end < until]
    # A claim waits for whatever is stopping: after an event, that can be more than it first counted on.
    stopping = [(task.job, {task.node}) for task in scene.tasks if task.stopping]
    excused = {
        hold for hold in due if hold.claim and any(_is_in_the_way(scene.books, hold, *each) for each in stopping)
    }
    for _ in due:
        obstacles = [(task.job, {task.node}) for task in overrunning] + [(hold.job, hold.nodes) for hold in excused]
        excused |= {hold for hold in due if any(_is_in_the_way(scene.books, hold, *each) for each in obstacles)}
    for hold in due:
        require(hold in excused, "does not start by its start_by", hold.announcement)


def _is_in_the_way(books, hold, other, nodes):
    shared = [books.queues[name] for name in books.lineage[hold.job.queue] if name in books.lineage[other.queue]]
    quota_binds = not (hold.job.spec.preemptible and other.spec.preemptible)
    under_one_limit = any(q.limit or q.user_limit or (q.quota and quota_binds) for q in shared)
    return bool(hold.nodes.keys() & nodes) or under_one_limit or bool(books.kept & other.asked)
