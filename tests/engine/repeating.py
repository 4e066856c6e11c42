"""Point 8: the same journal gives the same decisions, and the same state."""

from copy import copy

from moorage_engine.decide import Engine
from moorage_journal.history import History
from moorage_schemas.decisions import DECISIONS
from tests.engine.checker.faults import require
from tests.simulating import simulate, verify


def check_all(events):
    pictures = []
    run = simulate(events, after_step=lambda simulation, _: pictures.append(picture(simulation.decider.state)))
    check_rebuilt_engine(events, run)
    check_applied_journal(run, pictures)
    check_verified(run)


def check_rebuilt_engine(events, run):
    def rebuild(simulation, step):
        simulation.decider.engine = Engine(simulation.decider.state)  # as a restart does

    again = simulate(events, after_step=rebuild)
    difference = next((pair for pair in zip(run.decisions, again.decisions, strict=False) if pair[0] != pair[1]), None)
    require(again.journal == run.journal, "a rebuilt engine decides otherwise", difference)


def check_applied_journal(run, pictures):
    replayed = History()
    for record, expected in zip(run.journal, pictures, strict=True):
        replayed.take(record)
        for part, applied in picture(replayed.state).items():
            difference = applied != expected[part] and [
                pair for pair in zip(applied, expected[part], strict=False) if pair[0] != pair[1]
            ]
            require(applied == expected[part], "the journal gives another state", replayed.state.time, part, difference)


def check_verified(run):
    verdict = verify(run.journal)
    is_whole = verdict["first_difference"] is None and verdict["decided_again"] == len(run.journal)
    require(is_whole, "the journal does not verify", verdict)
    for decision in run.decisions:
        extra = DECISIONS[decision["type"]].model_validate(decision).model_extra
        require(not extra, "a decision is not in the contract", extra)


def picture(state):
    """All of a state that can bear on a later decision, as plain values."""
    return {
        "counters": [state.seq, state.last_uid, state.last_task, state.total, repr(state.policy), *state.ids_by_age],
        "names": [+state.in_quotas, +state.in_keeps, list(state.lanes.flavors), state.lanes.shares_gpus],
        "workload": [(it.submissions, it.due, dict(it.counts), dict(it.mix)) for it in [state.workload] if it],
        "nodes": [
            (n.spec, n.number, n.cordon, dict(n.devices), n.bad_devices, sorted(n.ports), n.required_by, _ledger(n))
            for n in state.nodes.values()
        ],
        "queues": [_queue(queue) for queue in (*state.queues.values(), state.cluster)],
        "pasts": [
            q.past.sums and q.past.sums_at(state.time, state.policy.usage_half_life) for q in state.queues.values()
        ],
        "jobs": [_job(job) for job in state.jobs.values()],
        "tasks": [(id_, t.rank, t.started, t.leaving and t.leaving.uid) for id_, t in sorted(state.tasks.items())],
        "finished": list(state.finished),
    }


def _ledger(item):
    held = {holding.uid: vector for holding, vector in item.held.items()}
    reserved = {reservation.job.uid: vector for reservation, vector in item.reserved.items()}
    sums = item.size, item.free, item.timed, item.stopping, item.claimed, item.promised
    return sums, held, reserved, dict(item.freed_at), dict(item.stops)


def _queue(queue):
    users = {user: _ledger(ledger) for user, ledger in queue.users.items() if ledger.held or ledger.reserved}
    as_limit = queue.quota_as_limit and _ledger(queue.quota_as_limit)
    return (
        queue.spec,
        queue.quota,
        queue.owed,
        queue.keep,
        {q.name for q in queue.keepers},
        _ledger(queue),
        users,
        as_limit,
    )


def _job(job):
    reservation = job.reservation and job.reservation.announcement
    counters = job.attempts, job.failures, job.back_offs, job.waiting_since, job.end, job.killed_at
    settings = job.name, job.phase, job.priority, job.held, job.displaced, job.shape.key
    return settings, counters, copy(reservation), job.attempt and _attempt(job.attempt)


def _attempt(attempt):
    times = attempt.admitted, attempt.deadline, attempt.promised_end, attempt.resized, attempt.grows_from
    sizes = dict(attempt.counts), dict(attempt.live), attempt.unstarted, attempt.succeeded, attempt.admitted_tasks
    leaving = [(each.uid, each.end, each.killed_at) for each in attempt.leaving]
    return times, sizes, leaving, list(attempt.tasks), attempt.leader, attempt.port
