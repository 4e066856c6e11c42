"""Point 4: every eviction and shrink for another job is lawful and needed."""

from itertools import islice, product

from tests.engine.checker.faults import require
from tests.engine.checker.lawful import Victim, rank, rules_for, shrinks_of, tasks_taken
from tests.engine.checker.room import Room

_MOST_SETS = 3000


def check_clearing(clearing, tally):
    scene, job, counts, victims = clearing.scene, clearing.job, clearing.counts, clearing.victims
    about = f"{job} at {counts} takes {[(victim.job, victim.task and victim.task.id) for victim in victims]}"
    require(
        all(job.minimum[g] <= counts[g] <= job.counts[g] for g in job.groups), "claims a size it may not have", about
    )
    for victim, rule, lawful in zip(victims, clearing.rules, rules_for(scene, job, counts, victims), strict=True):
        require(rule in lawful, "unlawful victim", about, f"{victim.job} by {rule}, where {lawful or 'none'} holds")
    ranks = [rank(scene, job, victim) for victim in victims if victim not in clearing.fresh]
    require(ranks == sorted(ranks), "victims out of order", about)

    gone = tasks_taken(scene, victims)
    room = Room(scene, job, counts, sure=False, gone=gone, start_by=clearing.start_by)
    require(room.holds_placement(clearing.placement), "would not fit with its victims gone", about, clearing.placement)
    require(not room.obstacle(), "would pass a limit with its victims gone", about, room.obstacle())
    require(not Room(scene, job, counts, sure=True).fits(), "makes room though it fits", about)
    _check_start_by(clearing, gone, about)
    _check_irreducible(clearing, tally, about)


def _kills(scene, gone):
    return [task.killed_at for task in scene.tasks if task.stopping] + [scene.now + t.job.spec.grace for t in gone]


def _check_start_by(clearing, gone, about):
    scene = clearing.scene
    announced = [task for task in gone if task.id not in clearing.fresh_tasks]
    on_its_nodes = [task.killed_at for task in scene.tasks if task.stopping and task.node in clearing.placement]
    earliest = max([scene.now, *on_its_nodes, *(scene.now + task.job.spec.grace for task in announced)])
    latest = max([scene.now, *_kills(scene, gone)])
    require(earliest <= max(clearing.start_by, scene.now) <= latest, "start_by is not the end of the graces", about)


def _fits(scene, job, counts, victims, sure=True):
    gone = tasks_taken(scene, victims)
    return Room(scene, job, counts, sure=sure, gone=gone, start_by=max([scene.now, *_kills(scene, gone)])).fits()


def _check_irreducible(clearing, tally, about):
    scene, job, counts, victims = clearing.scene, clearing.job, clearing.counts, clearing.victims
    for victim in victims:
        rest = [other for other in victims if other != victim]
        require(not _fits(scene, job, counts, rest), "needless victim", about, f"it fits with {victim.job} spared")
        tally["victims"] += 1
        tally["victims needed only on a strict reading of a reservation"] += _fits(scene, job, counts, rest, sure=False)
        for shrinks in shrinks_of(scene, victim.job) if victim.task is None else ():
            milder = sorted(rest + shrinks, key=lambda each: rank(scene, job, each))
            would_do = shrinks and _fits(scene, job, counts, milder) and all(rules_for(scene, job, counts, milder))
            require(not would_do, "evicts where shrinking would do", about, victim.job)


def lawful_set(scene, job):
    """Victims that would let the job start at its minimum, if there are any; of many sets only the first are tried."""
    counts = job.minimum
    options = []
    for other in dict.fromkeys(task.job for task in scene.live):
        ways = [*shrinks_of(scene, other), [Victim(other)]]
        if any(way and _could_go(scene, job, way[0]) for way in ways):
            options.append(ways)
    if not options or not _fits(scene, job, counts, [ways[-1][0] for ways in options]):
        return None
    for choice in islice(product(*options), 1, _MOST_SETS):
        victims = sorted((victim for way in choice for victim in way), key=lambda each: rank(scene, job, each))
        if all(rules_for(scene, job, counts, victims)) and _fits(scene, job, counts, victims):
            spared = ([other for other in victims if other != victim] for victim in victims)
            if not any(_fits(scene, job, counts, rest, sure=False) for rest in spared):
                return victims
    return None


def _could_go(scene, job, victim):
    """As the first victim, with all else of the job's own queue gone after it."""
    own = [Victim(other) for other in {task.job: None for task in scene.live if task.job.queue == job.queue}]
    return bool(next(rules_for(scene, job, job.minimum, [victim, *own])))
