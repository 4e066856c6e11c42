"""What a step announces, against the choices that were proved inside it."""

from collections import Counter
from itertools import groupby

from tests.engine.checker import figures
from tests.engine.checker.faults import require
from tests.engine.checker.lawful import tasks_taken


def check_announcements(step):
    started = {task.id for fact in step for task in getattr(fact, "start", None) or ()}
    stopped = {task.id for fact in step for task in getattr(fact, "stop", None) or ()}
    require(not started & stopped, "starts a task and stops it", started & stopped)
    changes = [fact.uid for fact in step if fact.type in ("reserve", "unreserve")]
    require(len(set(changes)) == len(changes), "changes a reservation twice in a step", changes)


def check_starts_were_proved(step, proved):
    """`proved` has the job, group and node of each task by its id."""
    for fact in step:
        for task in getattr(fact, "start", None) or ():
            require(proved.get(task.id) == (fact.job, task.group, task.node), "a start that was not proved", fact)


def proved_by_cutting_down(clearing, decisions):
    """They start what is left of the earlier starts, under new ids."""
    gone, jobs = tasks_taken(clearing.scene, clearing.victims), {victim.job for victim in clearing.victims}
    left = [t for t in clearing.scene.live if t.id in clearing.fresh_tasks and t.job in jobs and t not in gone]
    proved = {task.id: (each.job, task.group, task.node) for each in decisions for task in each.start}
    is_the_rest = Counter(proved.values()) <= Counter((task.job.name, task.group, task.node) for task in left)
    require(is_the_rest, "a start is cut down to other tasks than were spared", decisions)
    return proved


def check_victims_were_proved(step, clearings):
    announced = iter([fact for fact in step if fact.type in ("preempt", "resize") and fact.for_])
    for clearing in clearings:
        gone = [task for task in tasks_taken(clearing.scene, clearing.victims) if task.id in clearing.fresh_tasks]
        for other, lost, rules, is_whole in _losses(clearing):
            decision = next(announced, None)
            require(decision, "a victim is not told to stop", other)
            expected = "preempt" if is_whole else "resize", other.uid, clearing.job.uid, {task.id for task in lost}
            actual = decision.type, decision.uid, decision.for_uid, {task.id for task in decision.stop}
            require(actual == expected and decision.reason in rules, "a victim that was not proved", expected, decision)
            figures.check_losing(clearing, decision, other, lost, gone)
            gone += lost
    extra = next(announced, None)
    require(extra is None, "a victim that was not proved", extra)


def _losses(clearing):
    pairs = list(zip(clearing.victims, clearing.rules, strict=True))
    pairs = [(victim, rule) for victim, rule in pairs if victim not in clearing.fresh]
    jobs = [victim.job for victim, _ in pairs]
    for other, group in groupby(sorted(pairs, key=lambda pair: jobs.index(pair[0].job)), lambda pair: pair[0].job):
        victims, rules = zip(*group, strict=True)
        lost = [task for task in tasks_taken(clearing.scene, victims) if task.id not in clearing.fresh_tasks]
        yield other, lost, rules, any(victim.task is None for victim in victims)


def check_victims_served(scene, clearings, outranked, tally):
    """When the step ends, the job that they were stopped for has started, or claims their room, or was outranked."""
    for clearing in clearings:
        job, own = clearing.job, scene.holds.get(clearing.job)
        if len(clearing.fresh) == len(clearing.victims) or (own and own.claim):
            continue
        if job not in scene.waiting:
            # Once they are told to stop, they may make room for another job's claim, or make this job entitled.
            tally["jobs started in the step that stopped victims for them"] += 1
            continue
        ahead = (other for other in scene.holds if job.required_node and other.place < job.place)
        is_overtaken = any(other.required_node == job.required_node for other in ahead)
        require(job in outranked or is_overtaken, "stops victims for a job that gets no claim", job)
        tally["jobs outranked in the step that stopped victims for them"] += 1


def check_displaced(scene, clearings):
    for clearing in clearings:
        for victim, rule in zip(clearing.victims, clearing.rules, strict=True):
            if rule in ("reclaim", "rebalance") and victim.task is None and not scene.live_of(victim.job):
                require(victim.job.displaced, "a reclaimed job may pass its loss on", victim.job)
