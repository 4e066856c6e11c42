"""A step: apply its events in order, fire the timers that are due, then make passes.

Unlike `apply`, this may improve with every release. Raise `RULES` whenever the same steps could be decided differently.
"""

from moorage_engine import endings, facts
from moorage_engine.apply import begin_step
from moorage_engine.assignments import assignments
from moorage_engine.draft import Draft, unreserve
from moorage_engine.index.whole import Index
from moorage_engine.passes import make_passes
from moorage_engine.refusals import refusal
from moorage_engine.state import State
from moorage_schemas import limits
from moorage_schemas.reasons import Reason

RULES = 2


class Engine:
    """Use: `begin`, then `take` or `reject` for each input, then `conclude`."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.index = Index(state)
        self._draft = Draft(state)
        self._unfinished = bool(state.jobs)  # the last step may have spent its budget

    def next_due(self) -> int:
        """When a step is needed even if no input arrives, or `NEVER`."""
        if self._unfinished:
            return self.state.time
        return min(self.index.deadlines.first_time(), self.index.alarms.first_time())

    def begin(self, step: int, time: int) -> None:
        assert time >= self.state.time, "time never goes back"
        begin_step(self.state, step, time)
        self._draft = Draft(self.state)
        if self.index.beds.for_time:
            self.index.wake_all(self.index.beds.for_time)

    def take(self, event: facts.Event, source: facts.Source) -> None:
        state, draft = self.state, self._draft
        if event.id in state.ids:
            return
        if refused := refusal(state, event):
            job, node = getattr(event, "job", None), getattr(event, "node", None)
            draft.announce(
                facts.Reject(
                    reason=refused.reason, source=source, message=refused.message, id=event.id, job=job, node=node
                )
            )
        elif event.id is not None or not isinstance(event, facts.NodeHeartbeat):
            self._accept(event)

    def reject(self, rejection: facts.Reject) -> None:
        """For an input that was refused before it became an event."""
        if rejection.id not in self.state.ids:
            self._draft.announce(rejection)

    def catch_up(self) -> None:
        """Bring the indexes up to the state."""
        if self.state.changes.layout:
            self.index = Index(self.state)
        self.index.refresh()

    def conclude(self, nodes_caught_up: bool = True) -> list[facts.Fact]:
        """The step's events and decisions, in the order in which they are to be applied."""
        if self._draft.losses:
            endings.after_the_last_event(self._draft)
        self.catch_up()
        index, draft = self.index, self._draft
        deferred = not nodes_caught_up and index.deadlines.first_time() <= self.state.time
        overdue = [] if deferred else index.deadlines.take_due(self.state.time, limits.DECISIONS_PER_STEP)
        if overdue:
            for job in overdue:
                endings.after_time_limit(draft, job)
            index.refresh()
        self._unfinished = make_passes(index, draft, limits.DECISIONS_PER_STEP - len(overdue))
        step = draft.close()
        return [*step, facts.TimeLimitsDeferred()] if deferred and step else step

    def _accept(self, event: facts.Event) -> None:
        state, draft = self.state, self._draft
        match event:
            case facts.JobSubmitted():
                event.uid = state.last_uid + 1
                for group in event.groups:
                    if state.workload is None and group.resources.get("gpu"):
                        draft.note(facts.LearningBegan())
                self._note(event, event.job, event.uid)
            case facts.JobCancelled():
                job = state.jobs[event.job]
                self._note(event, job.name, job.uid)
                endings.after_cancellation(draft, job)
            case facts.JobUpdated():
                self._note(event, event.job, state.jobs[event.job].uid)
                if event.counts:
                    endings.after_new_counts(draft, state.jobs[event.job])
            case facts.StartTimedOut():
                self._note(event)
                endings.after_start_timeout(draft, state.jobs[event.job])
            case facts.HeldForError():
                self._note(event)
                if (job := state.jobs[event.job]).reservation:
                    draft.change_reservation(job, unreserve(job, Reason.ENGINE_ERROR))
            case _:
                self._accept_about_the_cluster(event)

    def _accept_about_the_cluster(self, event: facts.Event) -> None:
        state, draft = self.state, self._draft
        match event:
            case facts.TasksStarted():
                self._note(event)
                for job in endings.tasks_by_job(state, event.tasks):
                    endings.after_start(draft, job)
            case facts.TasksEnded():
                ended = endings.tasks_by_job(state, event.tasks)
                self._note(event)
                for job, tasks in ended.items():
                    endings.after_end(draft, job, tasks, event)
            case facts.NodeRemoved():
                lost = endings.tasks_by_job(
                    state, sorted(state.nodes[event.node].tasks) if event.node in state.nodes else ()
                )
                self._note(event)
                for job, tasks in lost.items():
                    endings.after_lost_node(draft, job, tasks, event)
            case facts.NodeCordoned(drain=True) if event.node in state.nodes:
                self._note(event)
                for job, tasks in endings.tasks_by_job(state, sorted(state.nodes[event.node].tasks)).items():
                    endings.after_drain(draft, job, tasks, event)
            case facts.NodeSyncRequested():
                self._note(event)
                for part in assignments(state, event.node):
                    draft.announce(part)
            case _:
                self._note(event)

    def _note(self, event: facts.Event, job: str | None = None, uid: int | None = None) -> None:
        self._draft.note(event)
        if event.id is not None:
            self._draft.announce(facts.Accept(reason=Reason.ACCEPTED, id=event.id, job=job, uid=uid))
