"""Admissions and growth, at the moment at which they are chosen."""

from collections import Counter

from tests.engine.checker import figures, hardware, placing
from tests.engine.checker.faults import require
from tests.engine.checker.parking import contenders, on_each_open_flavor
from tests.engine.checker.room import Room
from tests.engine.checker.scene import Usage


def counts_started(job, decision):
    started = Counter(task.group for task in decision.start)
    return {group: started[group] for group in job.groups}


def taken_by(books, job, starts):
    """Of each node."""
    taken = {}
    for start in starts:
        resources = job.groups[start.group].resources
        on_devices = hardware.on_devices(books, start.devices or (), resources.get("gpu", 0))
        taken.setdefault(start.node, Counter()).update(resources | on_devices)
    return taken


def check_start(scene, decision, unplaceable):
    job = scene.books.jobs[decision.job]
    if decision.type == "admit":
        job.judge_on(*hardware.admitted_on(job, decision))
    counts, placement = counts_started(job, decision), {}
    for task in decision.start:
        placement.setdefault(task.node, Counter())[task.group] += 1
    room = Room(scene, job, counts, sure=False)
    require(room.closed.isdisjoint(placement), "starts on a node that a required-node job has reserved", decision)
    taken = taken_by(scene.books, job, decision.start)
    require(room.holds_placement(placement, taken), "takes room that is in use, claimed or reserved", decision)
    require(not room.obstacle(), "starts beyond a limit", room.obstacle(), decision)
    if decision.type == "admit":
        _check_admission(scene, job, counts, placement, unplaceable)
    else:
        obstacle = why_it_may_not_grow(scene, job, unplaceable)
        require(not obstacle, f"grows though {obstacle}", decision)
    figures.check_getting(scene, decision, job, counts)


def _check_admission(scene, job, counts, placement, unplaceable):
    require(not is_behind_in_fifo(scene, job, unplaceable), "overtakes in a fifo queue", job)
    require(_stays_entitled(scene, job, counts), "starts beyond the quota that its claim was within", job, counts)
    if len(job.groups) == 1 and not (job in scene.holds and scene.holds[job].claim):
        _check_flavor(scene, job, counts)
        _check_closeness(scene, job, counts, placement)
    for group in job.groups:
        if counts[group] < job.counts[group]:
            room = Room(scene, job, counts | {group: counts[group] + 1}, sure=True)
            larger = (
                placement | {node: placement.get(node, Counter()) + Counter([group])} for node in scene.books.nodes
            )
            fits = any(map(room.holds_placement, larger)) and not room.obstacle()
            fits = fits and _stays_entitled(scene, job, counts | {group: counts[group] + 1})
            require(not fits, "admitted smaller than the free room allows", job, counts)


def _check_flavor(scene, job, counts):
    ((name, group),) = job.groups.items()
    given, listed = job.flavors[name], group.flavors or []
    for flavors in on_each_open_flavor(scene.books, job):
        if flavors[name] != given:
            is_earlier = given in listed and listed.index(flavors[name]) < listed.index(given)
            better = counts[name] + (not is_earlier)
            fits = better <= job.counts[name] and Room(scene, job, {name: better}, sure=True).fits()
            require(not fits, "admitted on a worse flavor", job, flavors)


def _check_closeness(scene, job, counts, placement):
    books, label = scene.books, job.spec.topology and job.spec.topology.preferred
    if label and len(placement) > 1:
        domains = placing.by_domain(books, label, Room(scene, job, counts, sure=True).rooms())
        is_close = any(placement.keys() <= rooms.keys() for rooms in domains)
        could_be = any(placing.can_place(books, job, counts, rooms) for rooms in domains)
        require(is_close or not could_be, "spans domains though one would hold it", job, placement)


def _stays_entitled(scene, job, counts):
    own = scene.holds.get(job)
    if not own or not own.claim:
        return True
    loads = [(task.job, task.amounts) for task in scene.live]
    loads += [(hold.job, hold.amounts) for hold in scene.holds.values() if hold.claim and hold is not own]

    def entitled_at(size, flavors):
        job.judge_on(flavors, job.domain)
        usage = Usage(scene.books, [*loads, (job, job.amounts(size))])
        return {queue for queue in scene.books.lineage[job.queue] if usage.entitles(job, queue)}

    given = job.flavors
    return entitled_at(own.counts, own.flavors) <= entitled_at(counts, given)


def is_behind_in_fifo(scene, job, unplaceable):
    own = scene.holds.get(job)
    if scene.books.queues[job.queue].order != "fifo" or job.required_node or (own and own.claim):
        return False
    ahead = (other for other in contenders(scene, unplaceable, job.queue) if other.place < job.place)
    return any(not other.required_node for other in ahead)


def why_it_may_not_grow(scene, job, unplaceable):
    is_old = job.phase == "running"  # else it was admitted in this step
    if not job.spec.elastic:
        return "it is not elastic"
    if is_old and job.succeeded.total():
        return "a task has succeeded"
    if scene.now < (job.resized if is_old else scene.now) + scene.books.resize_cooldown:
        return "resize_cooldown has not passed"
    if is_old and scene.now < job.grows_from:
        return "it backs off"
    return "a job of its queue waits" if contenders(scene, unplaceable, job.queue) else None
