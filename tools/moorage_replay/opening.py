"""A state as made-up steps, so that whoever follows facts can begin in the middle of a journal.

They are numbered `EARLIER`, are in order of time for each job only, and tell no more than the state knows: a running
job seems to have had its present tasks since its admission.
"""

from collections.abc import Iterator
from dataclasses import replace

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.state import Job, Phase, State
from moorage_journal.chain import NO_RULES
from moorage_journal.history import Step
from moorage_schemas.reasons import LEASE_EXPIRED
from moorage_simulator.summary import EARLIER


def opening_steps(state: State, start: int) -> Iterator[Step]:
    yield _step(start, *_nodes(state), *(queue.spec for queue in state.queues.values()))
    for job in state.jobs.values():
        yield _step(job.submitted, _submission(job))
        if job.attempts:
            yield from _attempt(job, start)


def _step(time: int, *step: facts.Fact) -> Step:
    return Step(EARLIER, time, NO_RULES, list(step))


def _nodes(state: State) -> Iterator[facts.Fact]:
    """A node's last description need not name its bad devices, and one that has lapsed will return with its own."""
    for node in state.nodes.values():
        yield replace(node.spec, bad_devices=sorted(node.bad_devices))
    for node in state.absent_nodes.values():
        if node.bad_devices:
            yield facts.NodeSet(
                node=node.name, resources={}, labels={}, taints=[], bad_devices=sorted(node.bad_devices)
            )
            yield facts.NodeRemoved(node=node.name, reason=LEASE_EXPIRED)


def _submission(job: Job) -> facts.JobSubmitted:
    groups = [
        facts.Group(group.name, group.resources, group.count, {}, [], run, group.min_count)
        for group, run in zip(job.shape.groups.values(), job.runs, strict=True)
    ]
    return facts.JobSubmitted(
        job=job.name,
        uid=job.uid,
        queue=job.queue,
        user=job.user,
        priority=job.priority,
        held=job.held,
        time_limit=None if job.time_limit == NEVER else job.time_limit,
        grace=job.grace,
        retries=job.retries,
        groups=groups,
        labels="{}",
    )


def _attempt(job: Job, start: int) -> Iterator[Step]:
    """A job that waits again has an attempt without tasks, which says only that it has run."""
    attempt, name, uid, number = job.attempt, job.name, job.uid, job.attempts
    tasks = list(attempt.tasks.values()) if attempt else []
    admit = facts.Admit(
        reason="",
        job=name,
        uid=uid,
        attempt=number,
        queue=job.queue,
        start=[facts.TaskStart(task.id, task.group.name, task.rank, task.node.name) for task in tasks],
        counts={},
        groups={group.name: facts.GroupSpec(group.resources, "{}") for group in job.shape.groups.values()},
        leader="",
        port=0,
        flavors={group: flavor for group, flavor in job.shape.flavors.items() if flavor and attempt} or None,
        grace=job.grace,
    )
    running = [] if job.phase is Phase.STARTING else [facts.Running(reason="", job=name, uid=uid, attempt=number)]
    yield _step(attempt.admitted if attempt else start, admit, *running)
    stop = [facts.TaskStop(task.id, task.node.name) for task in tasks if task.leaving or not job.runs_on]
    if not job.runs_on:
        requeue = attempt is None or attempt.stop is None or attempt.stop.requeue
        yield _step(
            start, facts.Stop(reason="", job=name, uid=uid, attempt=number, stop=stop, grace=job.grace, requeue=requeue)
        )
    elif stop:
        shrink = facts.Resize(reason="", job=name, uid=uid, attempt=number, counts={}, grace=job.grace, stop=stop)
        yield _step(start, shrink)
