"""Which waiting jobs reserve nothing and block nobody."""

from tests.engine.checker import hardware, limits, placing


def is_parked(books, job):
    if job not in books.parked:
        choices = _in_turn(job, hardware.choices_of(books, job))
        books.parked[job] = [flavors for flavors in choices if not _is_parked(books, job)]
    return not books.parked[job]


def on_each_open_flavor(books, job):
    """Those on which it would not be parked. The job is judged on each in its turn."""
    return () if is_parked(books, job) else _in_turn(job, books.parked[job])


def _in_turn(job, choices):
    before = job.flavors, job.domain
    try:
        for flavors in choices:
            job.judge_on(flavors)
            yield flavors
    finally:
        job.judge_on(*before)


def _is_parked(books, job):
    if books.children.get(job.queue) != []:
        return True
    if job.required_node and not books.queues[job.queue].allow_required_node:
        return True
    amounts = job.amounts(job.minimum)
    return (
        bool(limits.passed_limit(books, job, amounts, []))
        or limits.takes_what_is_kept(books, job, amounts, [])
        or limits.borrows_for_good(books, job, amounts, [])
        or not placing.can_place(books, job, job.minimum, books.empty)
    )


def is_at_user_limit(scene, job):
    books, loads = scene.books, [(task.job, task.amounts) for task in scene.tasks]
    return job not in scene.holds and all(
        limits.passes_user_limit(books, job, job.amounts(job.minimum), loads) for _ in on_each_open_flavor(books, job)
    )


def contenders(scene, unplaceable, queue=None):
    """The waiting jobs that count. `unplaceable` names those of several groups for which the engine finds no place."""
    jobs = (job for job in scene.waiting if queue in (None, job.queue) and job.name not in unplaceable)
    return [job for job in jobs if not is_parked(scene.books, job) and not is_at_user_limit(scene, job)]
