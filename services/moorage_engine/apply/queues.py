"""Facts about queues."""

from collections import Counter
from collections.abc import Iterable

from moorage_engine import facts
from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.apply import history, reservations
from moorage_engine.limiting import books_of
from moorage_engine.state import Job, Leaving, Queue, State
from moorage_engine.terms import NO_TERMS
from moorage_engine.vectors import where


def describe(state: State, event: facts.QueueSet) -> None:
    queue = state.queues.get(event.queue)
    if queue is None:
        queue = state.queues[event.queue] = Queue(event)
    else:
        _count_names(state, queue.spec, -1)
    queue.spec = event
    _count_names(state, event, 1)
    was_kept = bool(state.cluster.keepers)
    _settle(state, queue, None if event.parent is None else state.queues[event.parent])
    _link(state, queue.subtree() if was_kept == bool(state.cluster.keepers) else _all(state))


def remove(state: State, event: facts.QueueRemoved) -> None:
    queue = state.queues.pop(event.queue)
    _count_names(state, queue.spec, -1)
    was_kept = bool(state.cluster.keepers)
    queue.spec = state.cluster.spec  # which sets nothing
    _settle(state, queue, None)
    _link(state, [] if was_kept == bool(state.cluster.keepers) else _all(state))
    state.changes.queues[event.queue] = None


def measure(state: State, queue: Queue) -> None:
    """Its settings as vectors."""
    lanes, spec = state.lanes, queue.spec
    queue.resize(lanes.limit(spec.limit))
    queue.keep = lanes.known(spec.keep)
    queue.named = lanes.set_of(queue.quota)
    queue.owed = lanes.limit(queue.quota) if queue.quota else where(lanes.flavored, lanes.plenty, 0)
    queue.quota_as_limit = (queue.quota_as_limit or Ledger()) if spec.quota else None
    if not spec.user_limit:
        queue.users = {}
    if queue.quota_as_limit:
        queue.quota_as_limit.resize(queue.owed)
    for ledger in queue.users.values():
        ledger.resize(lanes.limit(spec.user_limit))
    history.note_usage(state, [queue])
    for changed in (queue, queue.quota_as_limit, *queue.users.values()):
        if changed:
            state.changes.losses[changed] = state.changes.gains[changed] = None


def measure_cluster(state: State) -> None:
    cluster, lanes = state.cluster, state.lanes
    cluster.resize(where(lanes.set_of(+state.in_keeps), state.total, lanes.plenty))
    state.changes.losses[cluster] = state.changes.gains[cluster] = None
    state.changes.quotas = True


def _count_names(state: State, spec: facts.QueueSet, sign: int) -> None:
    state.in_quotas.update(dict.fromkeys(spec.quota, sign))
    state.in_keeps.update(dict.fromkeys(spec.keep, sign))


def _settle(state: State, queue: Queue, parent: Queue | None) -> None:
    """Put it under the parent, and bring what is owed and kept above its old and its new place up to date."""
    old = queue.parent
    counted = bool(queue.quota or queue.spec.quota or queue.spec.keep) or queue in (old or state.cluster).keepers
    (old or state.cluster).keepers.pop(queue, None)
    if old:
        del old.children[queue.name]
    if parent:
        parent.children[queue.name] = queue
    queue.parent = parent
    for above in (old, parent):
        if above:
            state.changes.queues[above.name] = None  # it may have become a leaf, or ceased to be one
    if not counted:
        measure(state, queue)
        return
    for member in (*(old.path if old else ()), queue, *(parent.path if parent else ())):
        below: Counter[str] = Counter()
        for child in member.children.values():
            below.update(child.quota)
        member.quota = dict(below) | member.spec.quota
        keepers = (member.parent or state.cluster).keepers
        if member.spec.keep or member.keepers:
            keepers[member] = None
        else:
            keepers.pop(member, None)
        measure(state, member)
    measure_cluster(state)


def _all(state: State) -> list[Queue]:
    return [queue for top in state.queues.values() if top.parent is None for queue in top.subtree()]


def _link(state: State, queues: Iterable[Queue]) -> None:
    """Parents must come before their children. Usage and reservations move with them."""
    names, timed = set(), set()
    for queue in queues:
        queue.path = (queue, *(queue.parent.path if queue.parent else ()))
        queue.limits = tuple(above for above in queue.path if above.spec.limit)
        queue.limits += (state.cluster,) if state.cluster.keepers else ()
        queue.user_limited = tuple(above for above in queue.path if above.spec.user_limit)
        had_no_time_limit = queue.terms.time_limit == NEVER
        queue.terms = (queue.parent.terms if queue.parent else NO_TERMS).narrowed_by(queue.spec)
        if had_no_time_limit and queue.terms.time_limit != NEVER and state.jobs_by_queue[queue.name]:
            timed.add(queue.name)
        state.changes.queues[queue.name] = None
        names.add(queue.name)
        holdings = () if queue.children else queue.held
        for job in {(holding.job if isinstance(holding, Leaving) else holding): None for holding in holdings}:
            if job.queue == queue.name:
                _move_usage(state, job, queue)
    if timed:
        _give_time_limits(state, timed)
    for holder in [job for job in state.holders if job.queue in names]:
        reservations.enter_again(state, holder)


def _give_time_limits(state: State, queues: set[str]) -> None:
    """The topics have no common order, so a job that came before its queue's terms fares like one that came after."""
    for job in state.jobs.values():
        if job.queue in queues and job.time_limit == NEVER and not job.attempts:
            job.time_limit = state.queues[job.queue].terms.time_limit
            state.changes.jobs[job] = None


def _move_usage(state: State, job: Job, queue: Queue) -> None:
    attempt, books = job.attempt, books_of(state, job, queue)
    assert attempt
    state.changes.jobs[job] = None  # its min_runtime may be another
    for ledgers, others, sign in ((attempt.books, books, -1), (books, attempt.books, 1)):
        for ledger in ledgers:
            if ledger not in others:
                for holding in (job, *attempt.leaving):
                    if holding in queue.held:
                        ledger.charge(holding, sign * queue.held[holding])
                state.changes.losses[ledger] = state.changes.gains[ledger] = None
    moved = (*attempt.books, *books)
    history.note_usage(state, [one for one in moved if isinstance(one, Queue) and one is not state.cluster])
    attempt.books = books
