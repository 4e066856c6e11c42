"""Which waiting jobs reserve nothing and block nobody."""

from tests.engine.checker import limits, placing


def is_parked(books, job):
    if job not in books.parked:
        books.parked[job] = _is_parked(books, job)
    return books.parked[job]


def _is_parked(books, job):
    if books.children.get(job.queue) != []:
        return True
    if job.required_node and not books.queues[job.queue].allow_required_node:
        return True
    amounts, empty = job.amounts(job.minimum), {name: node.resources for name, node in books.nodes.items()}
    return (
        bool(limits.passed_limit(books, job, amounts, []))
        or limits.takes_what_is_kept(books, job, amounts, [])
        or limits.borrows_for_good(books, job, amounts, [])
        or not placing.can_place(books, job, job.minimum, empty)
    )


def is_at_user_limit(scene, job):
    books, amounts = scene.books, job.amounts(job.minimum)
    loads = [(task.job, task.amounts) for task in scene.tasks]
    return job not in scene.holds and limits.passes_user_limit(books, job, amounts, loads)


def contenders(scene, unplaceable, queue=None):
    """The waiting jobs that count. `unplaceable` names those of several groups for which the engine finds no place."""
    jobs = (job for job in scene.waiting if queue in (None, job.queue) and job.name not in unplaceable)
    return [job for job in jobs if not is_parked(scene.books, job) and not is_at_user_limit(scene, job)]
