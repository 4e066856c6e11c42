"""Choosing victims: node by node, so that what a queue has to give is not spent on room that the job cannot use."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, filterfalse, islice

from moorage_engine.accounting import Ledger
from moorage_engine.devices import DeviceAsk
from moorage_engine.fitting import NodesFor, Placement, Shortage
from moorage_engine.index.demand import Part
from moorage_engine.limiting import Need
from moorage_engine.placement import place
from moorage_engine.state import Node
from moorage_engine.trial import Trial
from moorage_engine.vectors import Vector, amounts_from, ask_for, core_of
from moorage_engine.victims import Victim

Candidates = Callable[[Ledger | None], Iterator[Victim]]  # in order: those for nodes, or for one limit

# A node on which no lawful set was found is tried ever more rarely as its candidates grow, and once more at the end.
_FAILURES_BEFORE_SKIPS = 8
_DEVICES_TRIED_FIRST = 8


class Clearing:
    """Fills a trial with victims until the job fits, and then spares those that it does not need."""

    def __init__(
        self,
        trial: Trial,
        parts: Sequence[Part],
        needs: list[Need],
        with_room: NodesFor,
        within: Container[Node] | None = None,
    ) -> None:
        self.trial = trial
        self.placement = Placement()
        self.parts = parts
        self.needs = needs
        self.with_room = with_room  # before any victim
        self._within = within  # the nodes of one domain
        self._placed: dict[Node, Vector] = {}
        self._only_victim: Victim | None = None  # that a job of one task has needed for a node
        self._wanted = 0  # tasks of the group in hand that have no place yet

    def find(self, candidates: Candidates) -> bool:
        trial, had_none = self.trial, not self.trial.victims
        if not self._clear_nodes(candidates):
            return False
        is_one_task = len(self.parts) == self.parts[0].count == 1 and self._within is None
        if had_none and is_one_task and [len(victim.nodes) for victim in trial.victims] == [1]:
            self._only_victim = trial.victims[0]
        return self._clear_limits(candidates)

    def spare_the_needless(self, is_needed: Callable[[], bool]) -> None:
        """The last in the order are spared first. `is_needed` may ask to keep the one that has just been taken out."""
        trial, single = self.trial, len(self.parts) == 1
        if trial.victims == [self._only_victim]:
            return
        enough = Shortage(self.parts, {})
        for node in chain(self._untouched_with_room(), trial.touched) if single else ():
            enough.look_again(node, trial.on)
        for victim in trial.victims[::-1]:
            trial.spare(victim)
            if single:
                for node in victim.nodes:
                    enough.look_again(node, trial.on)
            on_nodes = enough.is_over() if single else self._fits_together(victim.nodes)
            if not on_nodes or any(trial.shortages(self.needs)) or is_needed():
                trial.add(victim)
                for node in victim.nodes if single else ():
                    enough.look_again(node, trial.on)
        if single:
            self.place()

    def _untouched_with_room(self) -> Iterator[Node]:
        """As many as a job of one group could use."""
        trial, part = self.trial, self.parts[0]
        nodes = (node for node in self.with_room(part) if node not in trial.touched)
        with_room = (node for node in _each_once(nodes) if part.group.ask.fits(trial.on(node)))
        return with_room if part.pool.required_levels else islice(with_room, part.count)

    def place(self) -> bool:
        trial = self.trial
        touched = sorted(trial.touched, key=lambda node: (core_of(trial.on(node)), node.number))

        def nodes_for(part: Part) -> Iterable[Node]:
            return chain((node for node in touched if self._may_use(part, node)), self.with_room(part))

        found = place(self.parts, trial.on, nodes_for)
        if isinstance(found, Placement):
            self.placement = found
        return isinstance(found, Placement)

    def _fits_together(self, changed: Iterable[Node]) -> bool:
        return all(self.placement.fits(self.parts, node, self.trial.on(node)) for node in changed) or self.place()

    def _clear_limits(self, candidates: Candidates) -> bool:
        trial = self.trial
        while shortage := next(iter(trial.shortages(self.needs)), None):
            limit, lacking = shortage
            for victim in candidates(limit):
                helps = victim.counts_under(limit) and ask_for(victim.vector).lanes & lacking
                if helps and not trial.has(victim) and trial.take(victim) is not None:
                    lacking = dict(trial.shortages(self.needs)).get(limit, 0)
                    if not lacking:
                        break
            else:
                return False
        return True

    def _clear_nodes(self, candidates: Candidates) -> bool:
        if len(self.parts) == 1:
            return self._clear_for(self.parts[0], candidates(None))
        if self.place():
            return True
        trial, before = self.trial, list(self.trial.victims)
        order = sorted(self.parts, key=lambda part: (not part.group.constraint.selector, -part.group.ask.vector))
        for part in order:
            victims = len(trial.victims)
            if not self._clear_for(part, candidates(None)):
                break
            if part is order[-1] or (len(trial.victims) != victims and self.place()):
                return True
        # One group may have taken the only place of another, so let the search for all of them together decide.
        trial.go_back_to(before)
        due = 1
        for victim in candidates(None):
            is_of_use = any(self._may_use(part, node) for node in victim.nodes for part in self.parts)
            if is_of_use and not trial.has(victim) and trial.take(victim) is not None and len(trial.victims) >= due:
                due = len(trial.victims) * 5 // 4 + 1
                if self.place():
                    return True
        return self.place()

    def _clear_for(self, part: Part, candidates: Iterator[Victim]) -> bool:
        """Goes through the candidates in order, and takes those of a node once they could make room for a task."""
        trial, ask, self._wanted = self.trial, part.group.ask, part.count
        self._fill(part, chain(list(trial.touched), self.with_room(part)))
        seen: dict[Node, list[Victim]] = {}
        most: dict[Node, Vector] = {}
        failures: dict[Node, int] = {}
        while self._wanted and (victim := next(candidates, None)):
            for node in victim.nodes:
                if not self._may_use(part, node):
                    continue
                seen.setdefault(node, []).append(victim)
                most[node] = most.get(node, node.free + node.stopping + trial.released.get(node, 0)) + victim.on(node)
                if self._wanted and ask.fits(most[node] - self._placed.get(node, 0)):
                    failed = failures[node] = failures.get(node, 0) + 1
                    if failed <= _FAILURES_BEFORE_SKIPS or not failed & (failed - 1):
                        while self._wanted and self._clear_one(part, node, seen[node]):
                            failures[node] = 0
        for node, failed in failures.items():
            while failed > _FAILURES_BEFORE_SKIPS and self._wanted and self._clear_one(part, node, seen[node]):
                pass
        return not self._wanted

    def _fill(self, part: Part, nodes: Iterable[Node]) -> None:
        ask = part.group.ask
        for node in nodes:
            if not self._wanted:
                return
            if self._may_use(part, node) and (count := ask.times(room := self._room(node), self._wanted)):
                self._placed[node] = self._placed.get(node, 0) + self.placement.add(part.group, node, count, room)
                self._wanted -= count

    def _may_use(self, part: Part, node: Node) -> bool:
        return node in part.pool.by_size and (self._within is None or node in self._within)

    def _room(self, node: Node) -> Vector:
        return self.trial.on(node) - self._placed.get(node, 0)

    def _clear_one(self, part: Part, node: Node, seen: list[Victim]) -> bool:
        """Room for one more task. Small victims may use up what their queue has to give, so large ones get a try."""
        seen[:] = filterfalse(self.trial.has, seen)
        if not seen or not part.group.ask.fits(self._room(node) + sum([victim.on(node) for victim in seen])):
            return False
        for order in _orders(seen, node, part):
            if taken := self._take_enough(part, node, order):
                self._fill(part, chain([node], *(victim.nodes for victim in taken)))
                return True
        return False

    def _take_enough(self, part: Part, node: Node, order: list[Victim]) -> list[Victim]:
        trial, ask = self.trial, part.group.ask
        taken: list[tuple[Victim, list[Victim]]] = []
        lacking = ask.lacking(self._room(node))
        for victim in order:
            helps = ask_for(victim.on(node)).lanes & lacking
            if helps and not trial.has(victim) and (replaced := trial.take(victim)) is not None:
                taken.append((victim, replaced))
                if not (lacking := ask.lacking(self._room(node))):
                    break
        needed = [taken.pop()[0]] if taken and not lacking else []
        for victim, replaced in reversed(taken):
            if any(other.job is victim.job and not other.task for other in needed):
                continue  # it was replaced by its whole job
            self._exchange([victim], replaced)
            if not lacking and not ask.fits(self._room(node)):
                self._exchange(replaced, [victim])
                needed.append(victim)
        return needed

    def _exchange(self, spared: list[Victim], taken: list[Victim]) -> None:
        for victim in spared:
            self.trial.spare(victim)
        for victim in taken:
            self.trial.add(victim)


def _orders(seen: list[Victim], node: Node, part: Part) -> Iterator[list[Victim]]:
    yield seen
    if len(seen) == 1:
        return
    yield [seen[-1], *seen[:-1]]
    if (largest_first := sorted(seen, key=lambda victim: -core_of(victim.on(node)))) != seen:
        yield largest_first
    if isinstance(ask := part.group.ask, DeviceAsk):
        # Parts of different devices do not add up, so one device after another is emptied, from each in turn.
        on_device: dict[int, list[Victim]] = {}
        for victim in seen:
            for device, amount in enumerate(amounts_from(victim.on(node), ask.first)):
                on_device.setdefault(device, []).extend([victim] if amount else ())
        sharers = sorted(filter(None, on_device.values()), key=lambda victims: victims[-1].order)
        for first in range(min(len(sharers), _DEVICES_TRIED_FIRST) * (len(sharers) > 1)):
            yield list({victim.order: victim for victim in chain(*sharers[first:], *sharers[:first], seen)}.values())


def _each_once(nodes: Iterable[Node]) -> Iterator[Node]:
    seen: set[Node] = set()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            yield node
