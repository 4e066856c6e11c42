"""How a change wins over the recorded events for the same queue, node or setting of the policy."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import TypeVar

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_engine.refusals import refusal
from moorage_engine.state import State
from moorage_replay.what_if.assumptions import Assumption, Assumptions
from moorage_replay.what_if.changes import Change
from moorage_schemas.reasons import Reason

Subject = tuple[str, str]  # "queue" or "node", and its name
E = TypeVar("E", bound=facts.Event)

_SETS = (facts.QueueSet, facts.NodeSet)
_CORDONS = (facts.NodeCordoned, facts.NodeUncordoned)
# No executor serves a node of the changed run, and no id is answered.
_NO_SETTINGS = frozenset({"id", "by", "time", "lease", "executor", "address", "output"})


def subject_of(event: facts.Event) -> Subject:
    kind = event.type.partition(".")[0]
    return kind, getattr(event, kind, "")


def bare(event: E) -> E:
    return replace(event, **{field.name: None for field in fields(event) if field.name in _NO_SETTINGS})


def _marks_devices(event: facts.Event) -> bool:
    return isinstance(event, facts.NodeSet) and event.bad_devices is not None


class Overrides:
    """Its iterators look at the state as they go, so each event must be applied before the next is asked for."""

    def __init__(
        self, state: State, changes: Iterable[Change], known: set[Subject], merge: bool, assumptions: Assumptions
    ) -> None:
        """`known` has the queues and nodes of the recording."""
        self.warnings: dict[str, None] = {}
        self._state = state
        self._upcoming = deque(sorted(changes, key=lambda change: change.time))
        self._known = known
        self._merge = merge
        self._assumptions = assumptions
        self._in_force: dict[Subject, Change] = {}
        self._pending: dict[Subject, Change] = {}  # in force, but not yet applied
        self._cordons: dict[str, Change] = {}
        self._policy: set[str] = set()
        self._refuse_unknown_names()

    def next_due(self) -> int:
        return self._upcoming[0].time if self._upcoming else NEVER

    def begin_step(self, now: int) -> Iterator[facts.Event]:
        """Queues are set before the step's submissions. Nodes wait, to keep their recorded order, which breaks ties."""
        is_due = self.next_due() <= now
        while self.next_due() <= now:
            yield from self._put_in_force(self._upcoming.popleft())
        if is_due:
            yield from self._apply_pending(("queue",))

    def instead_of(self, recorded: facts.Event) -> Iterator[facts.Event]:
        subject = subject_of(recorded)
        change = self._in_force.get(subject)
        if isinstance(recorded, facts.PolicySet):
            rest = replace(recorded, **dict.fromkeys(self._policy))
            self._assumptions.count(Assumption.EVENTS_OVERRIDDEN, rest != recorded)
            yield bare(rest)
        elif isinstance(recorded, _CORDONS) and recorded.node in self._cordons:
            self._assumptions.count(Assumption.EVENTS_OVERRIDDEN)
        elif change is None or (self._merges(change) and not isinstance(recorded, _SETS)):
            yield from self._with_its_cordon(bare(recorded))
        else:
            self._assumptions.count(Assumption.EVENTS_OVERRIDDEN)
            if isinstance(recorded, _SETS) and isinstance(change.event, _SETS):
                event = self._laid_over(change, recorded)
                is_news = subject in self._pending or _marks_devices(recorded)
                if self._merge or (is_news and not refusal(self._state, event)):
                    self._pending.pop(subject, None)
                    yield from self._with_its_cordon(event)

    def end_step(self) -> Iterator[facts.Event]:
        """A change may wait for a parent that the recording has yet to set, but for nothing else."""
        yield from self._apply_pending(("queue", "node"))
        for change in self._pending.values():
            if (refused := refusal(self._state, self._event_of(change))) and refused.reason != Reason.UNKNOWN_QUEUE:
                raise change.error(refused.message)

    def close(self) -> None:
        for change in (*self._pending.values(), *self._upcoming):
            cause = "its parent never exists" if change in self._pending.values() else "its time is after the end"
            self.warnings[f"{change.place}: it has no effect, since {cause}"] = None

    def _put_in_force(self, change: Change) -> Iterator[facts.Event]:
        event, subject = change.event, subject_of(change.event)
        if isinstance(event, facts.PolicySet):
            self._policy |= {field.name for field in fields(event) if getattr(bare(event), field.name) is not None}
            yield bare(event)
        elif isinstance(event, _CORDONS):
            self._cordons[event.node] = change
            if not refusal(self._state, event):
                yield bare(event)
        else:
            if self._merges(change) and (earlier := self._in_force.get(subject)) and self._merges(earlier):
                change = change._replace(
                    event=self._laid_over(change, earlier.event), named=change.named | earlier.named
                )
            self._in_force[subject] = change
            self._pending.pop(subject, None)
            if not self._merges(change) or self._present(subject) or subject not in self._known:
                self._pending[subject] = change

    def _apply_pending(self, kinds: tuple[str, ...]) -> Iterator[facts.Event]:
        """Again and again, so that a child may stand before its parent."""
        before = len(self._pending) + 1
        while len(self._pending) < before:
            before = len(self._pending)
            for subject, change in list(self._pending.items()):
                if subject[0] not in kinds:
                    continue
                event = self._event_of(change)
                if not isinstance(event, _SETS) and not self._present(subject):
                    del self._pending[subject]
                elif not refusal(self._state, event):
                    del self._pending[subject]
                    yield from self._with_its_cordon(event)
                    yield from self._without_a_recorded_cordon(event)

    def _with_its_cordon(self, event: facts.Event) -> Iterator[facts.Event]:
        yield event
        if isinstance(event, facts.NodeSet) and (change := self._cordons.get(event.node)):
            yield bare(change.event)

    def _without_a_recorded_cordon(self, event: facts.Event) -> Iterator[facts.Event]:
        """The recorded event that would lift it gives way to the change."""
        is_replaced = isinstance(event, facts.NodeSet) and not self._merge
        name = subject_of(event)[1]
        if is_replaced and name not in self._cordons and self._state.nodes[name].cordon:
            yield facts.NodeUncordoned(node=name)

    def _merges(self, change: Change) -> bool:
        return self._merge and isinstance(change.event, _SETS)

    def _present(self, subject: Subject) -> facts.Event | None:
        kind, name = subject
        found = self._state.queues.get(name) if kind == "queue" else self._state.nodes.get(name)
        return found.spec if found else None

    def _event_of(self, change: Change) -> facts.Event:
        present = self._present(subject_of(change.event))
        return self._laid_over(change, present) if present and isinstance(change.event, _SETS) else bare(change.event)

    def _laid_over(self, change: Change, recorded: facts.Event) -> facts.Event:
        event, recorded = bare(change.event), bare(recorded)
        if isinstance(event, facts.NodeSet) and isinstance(recorded, facts.NodeSet) and event.bad_devices is None:
            # Unlike the other fields, they outlive a description that does not name them.
            is_reset = self._merge and "bad_devices" in change.named
            event = replace(event, bad_devices=[] if is_reset else recorded.bad_devices)
        names = [field.name for field in fields(event) if field.name not in change.named]
        unnamed = {name: getattr(recorded, name) for name in names if getattr(recorded, name) != getattr(event, name)}
        if unnamed and not self._merge:
            kind, name = subject_of(event)
            warning = f'{change.place}: {event.type} replaces all settings, so the {kind} "{name}" loses its '
            self.warnings[f"{warning}{', '.join(unnamed)}; --merge keeps what a change does not name"] = None
        return replace(event, **unnamed) if self._merge else event

    def _refuse_unknown_names(self) -> None:
        added = {subject_of(change.event) for change in self._upcoming if isinstance(change.event, _SETS)}
        for change in self._upcoming:
            event, subject = change.event, subject_of(change.event)
            if isinstance(event, facts.QueueSet):
                subject = ("queue", event.parent) if event.parent else subject
            if not isinstance(event, facts.PolicySet) and subject not in self._known and subject not in added:
                raise change.error(f'no {subject[0]} is named "{subject[1]}", in the period or among the changes')
