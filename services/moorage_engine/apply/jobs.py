"""Facts about a job as a whole."""

from operator import attrgetter

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.apply import lanes, reservations, tasks, users
from moorage_engine.state import FinishedJob, Job, Phase, State
from moorage_engine.workload import Workload, is_counted

_RUN = attrgetter("run")


def submit(state: State, event: facts.JobSubmitted) -> None:
    lanes.for_job(state, event)
    queue = state.queues.get(event.queue)
    shape = state.shapes.acquire(event.groups, event.required_node, event.topology)
    runs = tuple(map(_RUN, event.groups))
    time_limit = event.time_limit or (queue.terms.time_limit if queue else NEVER)
    submitted = waiting_since = state.time
    job = Job(  # By position, which takes half the time.
        event.job,
        event.uid,
        event.queue,
        event.user,
        shape,
        runs,
        event.priority,
        event.held,
        time_limit,
        event.grace,
        event.retries,
        event.elastic,
        event.preemptible,
        event.required_node,
        submitted,
        waiting_since,
    )
    state.last_uid = job.uid
    state.jobs[job.name] = job
    state.jobs_by_queue[job.queue] += 1
    state.changes.jobs[job] = None
    if state.workload and is_counted(job.shape):
        state.changes.mix |= state.workload.count(job.shape)
    users.forget_departed(state)


def begin_learning(state: State, fact: facts.LearningBegan) -> None:
    state.workload = Workload()


def update(state: State, event: facts.JobUpdated) -> None:
    job = state.jobs[event.job]
    if event.priority is not None:
        job.priority = event.priority
    if event.held is not None:
        if job.held and not event.held:
            job.waiting_since = max(job.waiting_since, state.time)
        job.held, job.held_for_error = event.held, False
    if event.time_limit is not None and event.time_limit != job.time_limit:
        job.time_limit = event.time_limit
        if job.attempt and not job.attempt.stop:
            job.attempt.deadline = job.attempt.promised_end = job.attempt.admitted + job.time_limit
            tasks.set_end(state, job, job.attempt)
    if event.counts:
        job.shape = state.shapes.exchange(job.shape, event.counts)
        for task in job.attempt.tasks.values() if job.attempt else ():
            task.group = job.shape.groups[task.group.name]
    reservations.enter_again(state, job)
    state.changes.jobs[job] = None


def hold_for_error(state: State, event: facts.HeldForError) -> None:
    job = state.jobs[event.job]
    job.held = job.held_for_error = True
    state.changes.jobs[job] = None


def cancel(state: State, event: facts.JobCancelled) -> None:
    state.jobs[event.job].cancelled = True


def displace(state: State, fact: facts.Displaced) -> None:
    job = state.jobs[fact.job]
    job.displaced = True
    state.changes.jobs[job] = None


def run(state: State, decision: facts.Running) -> None:
    state.jobs[decision.job].enter(Phase.RUNNING)


def finish(state: State, decision: facts.Finish) -> None:
    job = state.jobs.pop(decision.job)
    job.enter(Phase.FINISHED)
    reservations.drop(state, job)
    counts = job.attempt.counts if job.attempt else job.shape.counts
    if job.attempt:
        tasks.close_attempt(job, job.attempt)
    state.shapes.release(job.shape)
    state.jobs_by_queue[job.queue] -= 1
    if not state.jobs_by_queue[job.queue]:
        del state.jobs_by_queue[job.queue]
    state.finished.append(
        FinishedJob(
            name=job.name,
            uid=job.uid,
            queue=job.queue,
            user=job.user,
            priority=job.priority,
            counts=counts,
            attempts=job.attempts,
            submitted=job.submitted,
            finished=state.time,
            outcome=decision.outcome,
            reason=decision.reason,
        )
    )
    state.changes.jobs[job] = None
