"""The recorded workload under other quotas, policy or nodes. `docs/what-if.md` has the model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from moorage_engine import facts
from moorage_journal.history import Step
from moorage_journal.ranges import Progress
from moorage_replay.report import Report
from moorage_replay.what_if.assumptions import Assumption, Assumptions
from moorage_replay.what_if.changes import Change, added_nodes
from moorage_replay.what_if.ending import Ending
from moorage_replay.what_if.executor import ObservedExecutor
from moorage_replay.what_if.fates import Fates, compare
from moorage_replay.what_if.guessing import Guesser
from moorage_replay.what_if.observing import CLUSTER_EVENTS
from moorage_replay.what_if.overriding import Overrides, Subject, subject_of
from moorage_replay.what_if.recording import Recording
from moorage_replay.what_if.rerun import Rerun
from moorage_simulator.cluster import Nodes
from moorage_simulator.simulation import unstarted_in

__all__ = ["Options", "Recording", "what_if"]

_STEPS_BETWEEN_PROGRESS = 256


class Options(NamedTuple):
    merge: bool = False
    nodes: Sequence[Nodes] = ()
    most_jobs: int = 5


def what_if(
    recording: Recording,
    changes: Sequence[Change],
    options: Options,
    progress: Progress | None = None,
    see: Callable[[Step], None] | None = None,
) -> dict[str, Any]:
    """It uses up the recording. `see` is given each step of the changed run."""
    observer, assumptions, known = recording.observer, Assumptions(), _subjects_of(recording)
    assumptions.count(Assumption.CARRIED_OVER, len(recording.state.jobs))
    assumptions.count(Assumption.REJECTED_BEFORE, observer.rejected)
    taken = {name for _, name in known | {subject_of(change.event) for change in changes}}
    all_changes = [*changes, *added_nodes(options.nodes, taken)]
    overrides = Overrides(recording.state, all_changes, known, options.merge, assumptions)
    executor = ObservedExecutor(observer.jobs, Guesser(recording, assumptions))
    report, fates = Report(recording.period.start, recording.checkpoints), Fates()
    for step in recording.opening:
        executor.see(step.time, step.facts)
        report.see(step)
        fates.see(step)
    rerun, ending = Rerun(recording, executor, overrides, assumptions), Ending(recording, fates)
    for step in rerun.run(ending.allows):
        report.see(step)
        fates.see(step)
        if see:
            see(step)
        if progress and not step.number % _STEPS_BETWEEN_PROGRESS:
            progress(rerun.taken, len(observer.events))
    overrides.close()
    changed = report.close(ending.earliest, {}, unstarted_in(rerun.decider.engine))
    changed["rejected"] += recording.figures["rejected"]  # They stay so, since the journal lacks their bodies.
    changed["resource"] = recording.figures["resource"]
    return {
        "recorded": recording.figures,
        "changed": changed,
        **compare(observer.jobs, recording.fates, fates, max(rerun.time, recording.period.end), options.most_jobs),
        "assumptions": assumptions.listed(),
        "warnings": [*_unused_queues(changes, known, recording), *overrides.warnings],
    }


def _subjects_of(recording: Recording) -> set[Subject]:
    state, events = recording.state, recording.observer.events
    known = {subject_of(event) for _, _, event in events if isinstance(event, CLUSTER_EVENTS)}
    return known | {("queue", name) for name in state.queues} | {("node", name) for name in state.nodes}


def _unused_queues(changes: Sequence[Change], known: set[Subject], recording: Recording) -> list[str]:
    """A misspelt name would add a queue, and change nothing."""
    events = [(change.place, change.event) for change in changes if isinstance(change.event, facts.QueueSet)]
    used = {event.parent for _, event in events} | recording.figures["queues"].keys()
    return [
        f'{place}: the queue "{event.queue}" is new, and no recorded job goes to it'
        for place, event in events
        if ("queue", event.queue) not in known and event.queue not in used
    ]
