"""Choosing victims for a job with a required topology: all in the domain that the fewest candidates in order open."""

from collections import defaultdict
from collections.abc import Iterator

from moorage_engine.accounting import Ledger
from moorage_engine.clearing import Candidates, Clearing
from moorage_engine.fitting import Shortage
from moorage_engine.index.demand import Part
from moorage_engine.index.levels import Levels
from moorage_engine.shapes import Domain
from moorage_engine.state import Node
from moorage_engine.vectors import Vector
from moorage_engine.victims import Victim

_FAILURES_BEFORE_SKIPS = 4  # as for a node


def clear_a_domain(clearing: Clearing, candidates: Candidates, levels: Levels) -> bool:
    return _Search(clearing, candidates, levels).run()


class _Search:
    def __init__(self, clearing: Clearing, candidates: Candidates, levels: Levels) -> None:
        self._clearing = clearing
        self._candidates = candidates
        self._levels = levels
        self._hope = Shortage(clearing.parts, {})  # with every candidate so far gone
        self._seen: defaultdict[Domain, list[Victim]] = defaultdict(list)
        self._nodes: defaultdict[Domain, set[Node]] = defaultdict(set)
        self._with_room: defaultdict[tuple[Domain, Part], list[Node]] = defaultdict(list)

    def run(self) -> bool:
        clearing, trial = self._clearing, self._clearing.trial
        for part in clearing.parts:
            for node in clearing.with_room(part):
                self._with_room[self._look_at(node), part].append(node)
        for node in trial.touched:
            self._look_at(node)
        if self._hope.is_over() and clearing.place() and self._try(self._levels.domain_of(clearing.placement.nodes[0])):
            return True
        failures: dict[Domain, int] = {}
        for domain in self._as_they_open():
            failed = failures[domain] = failures.get(domain, 0) + 1
            if (failed <= _FAILURES_BEFORE_SKIPS or not failed & (failed - 1)) and self._try(domain):
                return True
        return any(self._try(domain) for domain, failed in failures.items() if failed > _FAILURES_BEFORE_SKIPS)

    def _look_at(self, node: Node, room: Vector | None = None) -> Domain:
        domain = self._levels.domain_of(node)
        self._nodes[domain].add(node)
        self._hope.look_again(node, self._clearing.trial.on if room is None else lambda _: room)
        return domain

    def _as_they_open(self) -> Iterator[Domain]:
        """Each time that a candidate adds to a domain which could then hold the job."""
        trial, most = self._clearing.trial, dict[Node, Vector]()
        for victim in self._candidates(None):
            domains: dict[Domain, None] = {}
            for node in victim.nodes:
                if any(node in part.pool.by_size for part in self._clearing.parts):
                    most[node] = most.get(node, node.free + node.stopping + trial.released.get(node, 0)) + victim.on(
                        node
                    )
                    domains[self._look_at(node, most[node])] = None
            for domain in domains:
                self._seen[domain].append(victim)
            yield from filter(self._hope.is_over_in, domains)

    def _try(self, domain: Domain) -> bool:
        whole, trial, before = self._clearing, self._clearing.trial, list(self._clearing.trial.victims)

        def candidates(limit: Ledger | None) -> Iterator[Victim]:
            return self._candidates(limit) if limit else iter(self._seen[domain])

        inside = Clearing(trial, whole.parts, whole.needs, lambda it: self._with_room[domain, it], self._nodes[domain])
        if inside.find(candidates):
            whole.placement = inside.placement
            return True
        trial.go_back_to(before)
        return False
