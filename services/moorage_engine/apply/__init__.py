"""Folding a recorded fact into the state.

Nothing here validates or chooses, and no meaning may change between releases: old journals are read through it.
"""

from collections.abc import Callable
from typing import Any

from moorage_engine import facts
from moorage_engine.apply import history, jobs, lanes, nodes, queues, reservations, tasks
from moorage_engine.state import State
from moorage_schemas import limits


def begin_step(state: State, step: int, time: int) -> None:
    state.step = step
    state.time = time


def apply(state: State, fact: facts.Fact) -> None:
    if isinstance(fact, facts.Decision):
        state.seq = fact.seq
    if effect := _EFFECTS[type(fact)]:
        effect(state, fact)


def _remember_id(state: State, answer: facts.Accept | facts.Reject) -> None:
    if answer.id is not None:
        state.ids.add(answer.id)
        state.ids_by_age.append(answer.id)
        if len(state.ids_by_age) > limits.IDS_REMEMBERED:
            state.ids.discard(state.ids_by_age.popleft())


def _set_policy(state: State, event: facts.PolicySet) -> None:
    if event.reserve_after is not None:
        state.policy.reserve_after = event.reserve_after
    if event.start_timeout is not None:
        state.policy.start_timeout = event.start_timeout
    if event.resize_cooldown is not None:
        state.policy.resize_cooldown = event.resize_cooldown
    if event.rebalance is not None:
        state.policy.rebalance = event.rebalance
    if event.usage_half_life is not None:
        history.set_half_life(state, event.usage_half_life)
    if event.topology_levels is not None and tuple(event.topology_levels) != state.policy.topology_levels:
        state.policy.topology_levels, state.changes.layout = tuple(event.topology_levels), True
    if event.placement is not None and event.placement != state.policy.placement:
        state.policy.placement, state.changes.layout = event.placement, True
    state.changes.policy = True


_EFFECTS: dict[type[facts.Fact], Callable[[State, Any], None] | None] = {
    facts.JobSubmitted: jobs.submit,
    facts.JobUpdated: jobs.update,
    facts.JobCancelled: jobs.cancel,
    facts.StartTimedOut: None,
    facts.TimeLimitsDeferred: None,
    facts.HeldForError: jobs.hold_for_error,
    facts.DecidingPaused: None,
    facts.NodeSet: lanes.for_node,
    facts.NodeCordoned: nodes.cordon,
    facts.NodeUncordoned: nodes.cordon,
    facts.NodeRemoved: nodes.remove,
    facts.NodeHeartbeat: None,
    facts.NodeSyncRequested: None,
    facts.TasksStarted: tasks.started,
    facts.TasksEnded: tasks.ended,
    facts.QueueSet: lanes.for_queue,
    facts.QueueRemoved: queues.remove,
    facts.PolicySet: _set_policy,
    facts.Admit: tasks.admit,
    facts.Resize: tasks.resize,
    facts.Preempt: tasks.stop,
    facts.Reserve: reservations.reserve,
    facts.Unreserve: reservations.unreserve,
    facts.Stop: tasks.stop,
    facts.Running: jobs.run,
    facts.Finish: jobs.finish,
    facts.Assignments: None,
    facts.Accept: _remember_id,
    facts.Reject: _remember_id,
    facts.Displaced: jobs.displace,
    facts.Revised: reservations.revise,
    facts.LearningBegan: jobs.begin_learning,
}
