"""Whom a reservation binds."""

from tests.engine.checker.scene import sides

PAST_BLUR = 0.002  # The engine rounds an average to thousandths of a resource, and these clusters are small.


def outranks(scene, job, amounts, hold):
    """Whether the job, with these amounts more, outranks the holder."""
    other, books = hold.job, scene.books
    if job.required_node or other.required_node:
        return not other.required_node
    if books.children.get(other.queue) != []:
        return True  # the holder is parked, and its reservation about to go
    usage = scene.usage_for(job)
    if job.queue == other.queue:
        may = job not in scene.displaced or usage.plus(job, amounts).entitles(job, job.queue)
        return job.priority > other.priority and may
    side, other_side = sides(books, job, other)
    with_holder = usage if hold.claim else usage.plus(other, hold.amounts)
    return usage.plus(job, amounts).entitles(job, side) and with_holder.borrows(other, other_side)


def is_ahead(scene, job, hold):
    """In queue order, where that frees it of a reservation. None if the shares are too close to tell."""
    other, books = hold.job, scene.books
    is_exempt = hold.claim or job.queue == other.queue or job.required_node or other.required_node
    if not books.usage_half_life or is_exempt or scene.live_of(job) or books.children.get(other.queue) != []:
        return False
    ranks = []
    for one, side in zip((job, other), sides(books, job, other), strict=True):
        usage = scene.usage_for(one)
        borrows = not usage.plus(one, one.amounts(one.minimum)).entitles(one, side)
        ranks.append((borrows, usage.share(side) + books.past_share(side)))
    (borrows, share), (other_borrows, other_share) = ranks
    return None if borrows == other_borrows and abs(share - other_share) < 2 * PAST_BLUR else ranks[0] < ranks[1]


def _may_owe_rank_to_victims(scene, job, amounts, other):
    """Whom a claim's holder outranks is judged before its evictions, and any stopping task may be a victim of it."""
    if scene.books.children.get(other.queue) != [] or (other.queue == job.queue and job not in scene.displaced):
        return False
    usage = scene.usage_for(job).plus(job, amounts)
    for task in scene.tasks:
        usage = usage.plus(task.job, task.amounts) if task.stopping else usage
    return not usage.entitles(job, sides(scene.books, job, other)[0])


def binds(scene, hold, job, amounts, evicting=False):
    """True or False; or None where the answer depends on more than the job and its size, or the rules leave room."""
    other, own = hold.job, scene.holds.get(job)
    if job.required_node:
        is_bound = bool(other.required_node) and other.place < job.place
        return None if is_bound and _is_due_first(scene, own, hold) else is_bound
    if hold.claim and scene.live_of(job):
        return True  # growth
    if outranks(scene, job, amounts, hold):
        return None if own and own.claim and _may_owe_rank_to_victims(scene, job, amounts, other) else False
    if (ahead := is_ahead(scene, job, hold)) is not False:
        return False if ahead and not (own and own.claim) else None
    if own and other.uid in (own.announcement.outranks or ()):
        return None
    if other.queue == job.queue and not other.required_node:
        regains_rank = evicting and job in scene.displaced and job.priority > other.priority
        takes_over = not hold.claim and job.place < other.place and not scene.live_of(job)
        if regains_rank or takes_over:
            return None
    if own is None:
        return True
    if hold.start_by is None:
        if own.announcement.made < hold.announcement.made and not other.required_node:
            return False
        return None if own.start_by is not None or own.announcement.made < hold.announcement.made else True
    return None if _is_due_first(scene, own, hold) else True


def _is_due_first(scene, own, hold):
    return own and None not in (own.start_by, hold.start_by) and own.start_by <= min(scene.now, hold.start_by)
