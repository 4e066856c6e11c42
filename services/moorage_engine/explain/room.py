"""What keeps tasks out of the room that they want now: limits, the nodes, what is kept, and reservations."""

from collections.abc import Mapping, Sequence

from moorage_engine.accounting import NEVER, Ledger
from moorage_engine.explain import census, holders, limits, reservations
from moorage_engine.explain.census import Census
from moorage_engine.explain.findings import Findings, Keep, Nodes, Reserved
from moorage_engine.explain.listing import note
from moorage_engine.explain.protection import Judge
from moorage_engine.limiting import Need
from moorage_engine.outlook import Outlook
from moorage_engine.state import Holding, Job, Reservation
from moorage_engine.vectors import LaneSet, ask_for


class Room:
    """Each method notes what is behind one reason."""

    def __init__(
        self, findings: Findings, outlook: Outlook, counts: Mapping[str, int], needs: list[Need], most: int
    ) -> None:
        self._findings = findings
        self._outlook = outlook
        self._state = outlook.state
        self._counts = counts
        self._needs = needs
        self._most = most

    def used_up(self, judge: Judge | None) -> None:
        shorts = limits.used_up(self._needs)
        # The cluster's size only repeats that the nodes are full.
        self._note_limits([short for short in shorts if short.ledger is not self._state.cluster] or shorts, judge)

    def kept(self, judge: Judge | None) -> None:
        self._note_limits(limits.kept_by_others(self._outlook.queue, self._needs), judge)

    def crowded(self, judge: Judge | None) -> None:
        short = note_groups(self._findings, self._census(), self._most)
        self._note_holders(holders.on_nodes(self._state, short, self._outlook.job), judge)

    def reserved(self, on_nodes: bool) -> None:
        findings, state, outlook = self._findings, self._state, self._outlook
        shorts = limits.beside_reservations(outlook, self._needs)
        findings.blocked_by += [limits.described(state, outlook.job, short, reserved=True) for short in shorts]
        lacking: list[tuple[Ledger, LaneSet]] = [(short.ledger, short.lanes) for short in shorts]
        groups = note_groups(findings, self._census(True), self._most, beside_reservations=True) if on_nodes else []
        for group, nodes, usable in groups:
            for node in usable:
                fitting = group.ask.times(node.free, nodes.tasks) if node.reserved else 0
                if fitting and (nodes.together or group.ask.times(outlook.on(node), fitting) < fitting):
                    lacking.append((node, group.ask.lanes))
        found = reservations.soonest_first(one for entry in lacking for one in reservations.in_the_way(outlook, *entry))
        described = (reservations.described(state, one, self._most) for one in found)
        note(findings, Reserved, described, len(found), self._most)

    def claimed(self, claim: Reservation) -> None:
        """Beside the stopping tasks, a job may be in its way that outranked it, or that a slow stop had made late."""
        outlook = self._outlook
        on_nodes = [(node, ask_for(claim.ledgers[node]).lacking(outlook.on(node))) for node in claim.plan]
        under_limits = list(outlook.shortages(self._needs))
        held = holders.under_limits(under_limits) | holders.added_up(self._state, on_nodes)
        stopping = {holding: part for holding, part in held.items() if holding.killed_at != NEVER}
        asks = [(node, ask_for(claim.ledgers[node])) for node in claim.plan] + self._needs
        if not stopping or not all(ask.fits(ledger.free + ledger.stopping) for ledger, ask in asks):
            due = {it: part for it, part in held.items() if it in stopping or _was_to_end_by(it, claim.start)}
            stopping = due or held
        self._note_holders(stopping, None)

    def _census(self, beside_reservations: bool = False) -> list[Census]:
        groups = self._outlook.size.shape.groups
        return [
            census.take(self._state, groups[name], tasks, self._outlook, self._most, beside_reservations)
            for name, tasks in self._counts.items()
        ]

    def _note_limits(self, shorts: list[limits.Short], judge: Judge | None) -> None:
        findings, state = self._findings, self._state
        findings.blocked_by += [limits.described(state, self._outlook.job, short) for short in shorts]
        keeps = limits.keepers(state, self._outlook.queue, [short for short in shorts if short.kept], if_empty=False)
        note(findings, Keep, keeps, len(keeps), self._most)
        held = holders.under_limits((short.ledger, short.lanes) for short in shorts)
        own = self._outlook.job  # An elastic job may fill a limit by itself.
        if all(short.ask.fits(short.ledger.size - short.ledger.held.get(own, 0)) for short in shorts):
            self._note_holders(held, judge)

    def _note_holders(self, held: holders.Held, judge: Judge | None) -> None:
        held.pop(self._outlook.job, None)
        holders.report(self._findings, self._state, held, judge, self._most)


def _was_to_end_by(holding: Holding, time: int) -> bool:
    return isinstance(holding, Job) and holding.attempt is not None and holding.attempt.promised_end <= time


def note_groups(
    findings: Findings, groups: Sequence[Census], most: int, beside_reservations: bool = False
) -> Sequence[Census]:
    """Notes and returns the groups that lack room by themselves; or all, if they only do together."""
    short = [group for group in groups if _room_for(group.nodes, beside_reservations) < group.nodes.tasks]
    for group in () if short else groups:
        group.nodes.together = True
    named = short or groups
    note(findings, Nodes, (group.nodes for group in named), len(named), most)
    return named


def _room_for(nodes: Nodes, beside_reservations: bool) -> int:
    where = nodes.roomiest or nodes
    return where.room_for + (0 if beside_reservations else where.reserved_room_for)
