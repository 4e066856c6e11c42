"""Slow, plain answers to what the engine should have decided. It uses none of the engine's search."""

from collections import Counter

from moorage_engine.accounting import NEVER


def waiting(state):
    jobs = (job for job in state.jobs.values() if job.phase == "waiting")
    ready = [job for job in jobs if not job.held and job.waiting_since <= state.time]
    return sorted(ready, key=lambda job: (-job.priority, job.uid))


def lineage(state, name):
    while name is not None:
        yield state.queues[name]
        name = state.queues[name].spec.parent


def _usage(tasks):
    return sum((Counter(task.group.resources) for task in tasks), Counter())


def _allowed(group, node):
    selected = all(node.spec.labels.get(label) in values for label, values in group.constraint.selector)
    return selected and not node.cordon and set(node.spec.taints) <= set(group.constraint.tolerations)


def fits(state, job, tasks, nodes=None):
    """Whether the job fits beside these tasks, by trying every way to place it."""
    wanted = [group for group in job.shape.groups.values() for _ in range(group.count)]
    total = sum((Counter(group.resources) for group in wanted), Counter())
    for queue in lineage(state, job.queue):
        used = _usage(task for task in tasks if queue in lineage(state, task.job.queue))
        if any(total[name] and used[name] + total[name] > limit for name, limit in queue.spec.limit.items()):
            return False
    rooms = {node: Counter(node.spec.resources) for node in (state.nodes.values() if nodes is None else nodes)}
    for node, room in rooms.items():
        room.subtract(_usage(task for task in tasks if task.node is node))
    return _place(wanted, list(rooms.items()), 0)


def _place(wanted, rooms, first):
    if not wanted:
        return True
    group, rest = wanted[0], wanted[1:]
    for position, (node, room) in enumerate(rooms[first:], first):
        if _allowed(group, node) and all(room[name] >= amount for name, amount in group.resources.items() if amount):
            room.subtract(group.resources)
            placed = _place(rest, rooms, position if rest and rest[0] is group else 0)
            room.update(group.resources)
            if placed:
                return True
    return False


def is_parked(state, job):
    return job.queue not in state.queues or bool(state.queues[job.queue].children) or not fits(state, job, [])


def could_start_untouched_by_reservations(state, job):
    others = [holder for holder in state.holders if holder is not job]
    limits = {queue for queue in lineage(state, job.queue) if queue.spec.limit}
    if any(limits.intersection(lineage(state, holder.queue)) for holder in others):
        return False
    reserved = {name for holder in others for name in holder.reservation.announcement.nodes}
    return fits(state, job, list(state.tasks.values()), [n for n in state.nodes.values() if n.name not in reserved])


def earliest_guaranteed_start(state, job):
    """For a cluster with no other reservation."""
    for time in sorted({max(task.job.end, state.time) for task in state.tasks.values()} - {NEVER}):
        if fits(state, job, [task for task in state.tasks.values() if task.job.end > time]):
            return time
    return None
