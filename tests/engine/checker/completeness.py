"""What a step should have decided, where that is certain."""

from collections import Counter
from math import inf

from tests.engine.checker.faults import require
from tests.engine.checker.parking import contenders, on_each_open_flavor
from tests.engine.checker.room import Room
from tests.engine.checker.scene import Scene
from tests.engine.checker.starts import is_behind_in_fifo, why_it_may_not_grow
from tests.engine.checker.victims import lawful_set


def check_waiting_jobs(scene, unplaceable, tally):
    books, first_in = scene.books, {}
    for job in contenders(scene, unplaceable):
        own = scene.holds.get(job)
        if job.required_node:
            require(own, "a job has not reserved its required node", job)
        elif not (own and own.claim):
            first_in.setdefault(job.queue, job)
        if is_behind_in_fifo(scene, job, unplaceable):
            require(not own, "a reservation behind another job in a fifo queue", job)
        elif not _waits_behind_required(scene, job) and _fits(scene, job, own):
            require(len(job.groups) > 1, "waits beside free room", job)
            tally["steps after which a job of several groups waits though it fits"] += 1
    for queue, job in first_in.items():
        if books.queues[queue].order != "greedy" and not _waits_behind_claim(scene, job):
            _check_first_in_queue(scene, job)


def _fits(scene, job, own=None):
    if own and own.claim:
        return Room(scene, job, own.counts, sure=True).fits()
    return any(Room(scene, job, job.minimum, sure=True).fits() for _ in on_each_open_flavor(scene.books, job))


def _waits_behind_required(scene, job):
    ahead = (other for other in scene.holds if other.required_node and other.place < job.place)
    return scene.books.queues[job.queue].order == "fifo" and any(other.queue == job.queue for other in ahead)


def _waits_behind_claim(scene, job):
    """Then it is not the first in its queue that cannot start."""
    return any(other.queue == job.queue and other.place < job.place for other in scene.holds)


def _check_first_in_queue(scene, job):
    own = scene.holds.get(job)
    if any(other.required_node for other in scene.holds):
        return  # the nodes that are left may not hold it
    if scene.now >= job.waiting_since + scene.books.reserve_after:
        require(own, "the first in its queue has no reservation", job)
    is_late = any(task.promised_end < task.end for task in scene.tasks)
    if scene.holds.keys() <= {job} and len(job.groups) == 1 and not is_late:
        start_by = inf if own is None or own.start_by is None else max(own.start_by, scene.now)
        require(start_by <= _earliest_guaranteed_start(scene, job), "an earlier start can be guaranteed", job)


def _earliest_guaranteed_start(scene, job):
    for time in sorted({max(task.end, scene.now) for task in scene.tasks} - {inf}):
        then = Scene(scene.books, [task for task in scene.tasks if task.end > time], {}, set())
        if _fits(then, job):
            return time
    return inf


def check_elastic_jobs(scene, unplaceable):
    for job in dict.fromkeys(task.job for task in scene.live if task.job.spec.elastic):
        held = Counter(task.group for task in scene.live if task.job is job)
        small = [group for group in job.groups if held[group] < job.counts[group]]
        if small and not why_it_may_not_grow(scene, job, unplaceable):
            fits = any(Room(scene, job, {group: 1}, sure=True).fits() for group in small)
            require(not fits, "stays small beside free room", job)


def check_nobody_is_left(scene, unplaceable):
    """With nothing running and no timer to come."""
    left = contenders(scene, unplaceable)
    require(not left and not scene.holds, "deadlock", left)


def missed_sets(scene, unplaceable):
    """The waiting jobs without a claim for which lawful and irreducible victims exist. The rules allow a miss."""
    for job in contenders(scene, unplaceable):
        own = scene.holds.get(job)
        may_try = not (own and own.claim) and not is_behind_in_fifo(scene, job, unplaceable)
        if may_try and not _waits_behind_required(scene, job):
            sets = [lawful_set(scene, job) for _ in on_each_open_flavor(scene.books, job)]
            yield from [(job, victims) for victims in sets if victims][:1]
