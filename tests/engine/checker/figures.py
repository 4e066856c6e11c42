"""Whether the figures of a decision are true."""

from fractions import Fraction

from tests.engine.checker.binding import PAST_BLUR
from tests.engine.checker.faults import require
from tests.engine.checker.lawful import tasks_taken
from tests.engine.checker.scene import sides


def _check(decision, figures, job, queue, size, usage, judged):
    quota, used = usage.books.quota[queue], usage.of(queue)
    require(figures is not None, "no figures", decision)
    true = {
        "queue": queue,
        "priority": job.priority,
        "size": {name: size.get(name, 0) for name in job.asked},
        "usage": {name: used.get(name, 0) for name in job.asked},
        "quota": {name: quota[name] for name in job.asked & quota.keys()},
        "entitled": judged.entitles(job, queue),
    }
    for name, value in true.items():
        require(getattr(figures, name) == value, f"untrue {name} in figures", f"{job} has {value}", decision)
    share = judged.share(queue) * 10**6
    require(abs(figures.share - share) <= Fraction(1, 2), "untrue share in figures", f"{job}: {float(share)}", decision)
    if usage.books.usage_half_life:
        past = usage.books.past_share(queue)
        require(abs(figures.past_share / 10**6 - past) < PAST_BLUR, "untrue past share in figures", past, decision)


def check_getting(scene, decision, job, counts):
    usage, size = scene.usage_for(job), job.amounts(counts)
    _check(decision, decision.figures, job, job.queue, size, usage, usage.plus(job, size))


def check_losing(clearing, decision, other, lost, gone):
    """`lost` are the tasks that the decision stops, and `gone` those of the victims before it."""
    scene, job, victims = clearing.as_it_was().scene, clearing.job, clearing.victims
    side, other_side = sides(scene.books, job, other)
    usage = scene.usage_for(job)
    before = usage.less(gone)
    size = other.amounts({group: sum(task.group == group for task in lost) for group in other.groups})
    _check(decision, decision.figures, other, other_side, size, before, before)
    wanted = job.amounts(clearing.counts)
    if decision.reason not in ("giving_back", "rebalance"):
        usage = usage.less(tasks_taken(scene, victims))
    _check(decision, decision.for_figures, job, side, wanted, usage, usage.plus(job, wanted))
