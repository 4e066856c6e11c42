"""Who may be taken for whom."""

from collections import Counter
from itertools import product
from typing import NamedTuple

from tests.engine.checker.scene import sides


class Victim(NamedTuple):
    job: object
    task: object = None  # None: the whole job


def tasks_taken(scene, victims):
    whole = {victim.job for victim in victims if victim.task is None}
    single = {victim.task for victim in victims}
    return [task for task in scene.live if task.job in whole or task in single]


def rank(scene, job, victim):
    """Shrinks first; then other queues, lower priority, the later start."""
    admitted = scene.live_of(victim.job)[0].admitted
    return victim.task is None, victim.job.queue == job.queue, victim.job.priority, -admitted


def spare_counts(job, live):
    """How many tasks of each group stand above its minimum."""
    running = Counter(task.group for task in live)
    return {group: max(running[group] - least, 0) for group, least in job.minimum.items()}


def rules_for(scene, job, counts, victims):
    """For each victim, in this order, the rules under which it may go."""
    usage, amounts = scene.usage_for(job), job.amounts(counts)
    with_job = usage.plus(job, amounts)
    finally_ = with_job.less(tasks_taken(scene, victims))
    for place, victim in enumerate(victims):
        gone = tasks_taken(scene, victims[:place])
        live = [task for task in scene.live_of(victim.job) if task not in gone]
        if not _may_lose(scene, victim, live):
            yield set()
            continue
        rules = _outranking(scene, job, victim, live, usage.less(gone), finally_)
        if victim.task and counts == job.minimum and _gives_back(job, victim.job, with_job, usage.less(gone)):
            rules.add("giving_back")
        if victim.task is None and counts == job.minimum and scene.books.rebalance:
            evens_out = _rebalances(scene, job, victim.job, with_job, finally_)
            rules |= (
                {"rebalance"}
                if evens_out and _borrows_at_its_minimum(job, victim.job, live, usage.less(gone))
                else set()
            )
        yield rules


def _may_lose(scene, victim, live):
    other = victim.job
    if victim.task:
        return other.spec.elastic and victim.task in live and spare_counts(other, live)[victim.task.group] > 0
    protected_until = live and live[0].admitted + scene.books.queues[other.queue].min_runtime
    return bool(live) and other.spec.preemptible and scene.now >= protected_until


def _outranking(scene, job, victim, live, before, finally_):
    other, queue, rules = victim.job, scene.books.queues[job.queue], set()
    if other.required_node:
        return rules
    if job.required_node and other.priority <= job.priority:
        rules.add("required_node")
    if other.queue == job.queue:
        may = job not in scene.displaced or finally_.entitles(job, job.queue)
        if job.priority > other.priority and queue.preempt == "lower_priority" and may:
            rules.add("higher_priority")
    elif _may_reclaim(queue, job, other):
        side, other_side = sides(scene.books, job, other)
        if victim.task is None and other.spec.elastic:
            above = other.amounts(spare_counts(other, live))
            before = before.plus(other, {name: -amount for name, amount in above.items()})
        if finally_.entitles(job, side) and before.borrows(other, other_side):
            rules.add("reclaim")
    return rules


def _may_reclaim(queue, job, other):
    return queue.reclaim == "any" or (queue.reclaim == "lower_priority" and other.priority < job.priority)


def _rebalances(scene, job, other, with_job, finally_):
    if other.required_node or other.queue == job.queue or not _may_reclaim(scene.books.queues[job.queue], job, other):
        return False
    side, other_side = sides(scene.books, job, other)
    may = job not in scene.displaced or finally_.entitles(job, job.queue)
    return may and with_job.share(side) <= finally_.share(other_side)


def _borrows_at_its_minimum(job, other, live, before):
    above = other.amounts(spare_counts(other, live)) if other.spec.elastic else {}
    at_its_minimum = before.plus(other, {name: -amount for name, amount in above.items()})
    return at_its_minimum.borrows(other, sides(before.books, job, other)[1])


def _gives_back(job, other, with_job, before):
    if other.queue == job.queue:
        return other.priority <= job.priority
    side, other_side = sides(before.books, job, other)
    return before.borrows(other, other_side) and with_job.share(side) <= before.share(other_side)


def shrinks_of(scene, other):
    """Every different way to take tasks from a job and leave it its minimum, the empty one first."""
    live = scene.live_of(other)
    spare = spare_counts(other, live) if other.spec.elastic else {}
    alike = {}
    for task in live:
        if spare.get(task.group):
            alike.setdefault((task.group, task.node, scene.books.shares_gpus and task.devices), []).append(task)
    for numbers in product(*(range(len(tasks) + 1) for tasks in alike.values())):
        taken = [task for tasks, number in zip(alike.values(), numbers, strict=True) for task in tasks[:number]]
        if all(number <= spare[group] for group, number in Counter(task.group for task in taken).items()):
            yield [Victim(other, task) for task in taken]
