"""Whether a job stays under its limits. A load is a job with amounts that count against them."""

from tests.engine.checker.books import total


def _exceeds(limit, loads, amounts):
    used = total(held for _, held in loads) if limit else {}
    return any(amount and used.get(name, 0) + amount > limit[name] for name, amount in amounts.items() if name in limit)


def _under(books, queue, loads):
    return [load for load in loads if queue in books.lineage.get(load[0].queue, ())]


def passed_limit(books, job, amounts, loads):
    """The first `limit` or `user_limit` that the job would pass, if any."""
    for name in books.lineage[job.queue]:
        if (limit := books.queues[name].limit) and _exceeds(limit, _under(books, name, loads), amounts):
            return f"limit of {name}"
    return "user_limit" if passes_user_limit(books, job, amounts, loads) else None


def passes_user_limit(books, job, amounts, loads):
    return any(
        _exceeds(limit, [load for load in _under(books, name, loads) if load[0].spec.user == job.spec.user], amounts)
        for name in books.lineage[job.queue]
        if (limit := books.queues[name].user_limit)
    )


def takes_what_is_kept(books, job, amounts, loads):
    """Toward its ancestors' limits a queue counts as using at least what it keeps."""
    if not books.kept:
        return False
    limits = {name: books.queues[name].limit for name in books.lineage[job.queue][1:]}
    limits[None] = {name: books.size.get(name, 0) for name in books.kept}
    for queue, limit in limits.items():
        for name in limit.keys() & amounts.keys():
            before, after = (_counted(books, queue, name, each) for each in (loads, [*loads, (job, amounts)]))
            if after > max(before, limit[name]):
                return True
    return False


def _counted(books, queue, resource, loads):
    own = sum(amounts.get(resource, 0) for job, amounts in loads if job.queue == queue)
    return own + sum(
        max(_counted(books, child, resource, loads), books.queues[child].keep.get(resource, 0))
        for child in books.children[queue]
    )


def overdraws_the_cluster(books, amounts, loads):
    return _exceeds({name: books.size.get(name, 0) for name in books.kept}, loads, amounts)


def borrows_for_good(books, job, amounts, loads):
    """Whether a job that is not preemptible would have tasks that cannot be taken from it, and are not entitled."""
    if job.spec.preemptible or not any(job.asked & queue.quota.keys() for queue in books.queues.values()):
        return False
    quota = books.quota[job.queue]
    fixed = job.amounts(job.minimum) if job.spec.elastic else amounts
    return not job.asked & quota.keys() or _exceeds(quota, _under(books, job.queue, loads), fixed)


def takes_reserved_quota(books, job, amounts, loads, holder):
    """For a holder that is not preemptible the quota acts as a limit, in its reservation too."""
    if holder.spec.preemptible or holder.queue != job.queue:
        return False
    quota = {name: amount for name, amount in books.quota[job.queue].items() if name in holder.asked}
    return _exceeds(quota, _under(books, job.queue, loads), amounts)
