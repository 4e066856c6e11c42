"""The kinds of GPU task that the cluster gets, as far as the journal's past tells. Packing leaves room for them.

Applying a journal counts them, so none of this may change. Other counting would begin with another fact.
"""

from operator import attrgetter

from moorage_engine.shapes import Constraint, Shape

Kind = tuple[tuple[tuple[str, int], ...], Constraint]  # what one task asks for, and of which nodes

_GPUS = attrgetter("gpus")
_IN_THE_MIX = 256
_COUNTED = 1024  # beyond which the rarer half is forgotten
_AT_ONCE = 16  # the first submissions each renew the mix
_PERIOD = 8192  # submissions, after which the counts are halved


class Workload:
    __slots__ = ("counts", "due", "mix", "submissions")

    def __init__(self) -> None:
        self.submissions = 0
        self.counts: dict[Kind, int] = {}  # of tasks
        # The counts as they were at some submission. All scores of nodes depend on it, so it changes ever more rarely.
        self.mix: dict[Kind, int] = {}
        self.due = 1

    def count(self, shape: Shape) -> bool:
        """Returns whether the mix was renewed."""
        for group, key in zip(shape.groups.values(), shape.key, strict=True):
            if group.gpus:
                kind = key[3], group.constraint._replace(topology=None) if shape.topology else group.constraint
                self.counts[kind] = self.counts.get(kind, 0) + group.count
        if len(self.counts) > _COUNTED:
            self.counts = commonest(self.counts, _COUNTED // 2)
        self.submissions += 1
        if self.submissions < self.due:
            return False
        self.mix = commonest(self.counts, _IN_THE_MIX)
        gap = 1 if self.submissions < _AT_ONCE else min(self.submissions // 2, _PERIOD)
        self.due += gap
        if gap == _PERIOD:
            self.counts = {kind: count // 2 for kind, count in self.counts.items() if count > 1}
        return True


def is_counted(shape: Shape) -> bool:
    """A job that requires a node has no use for room elsewhere."""
    return shape.key[0][4].required_node is None and any(map(_GPUS, shape.groups.values()))


def commonest(counts: dict[Kind, int], most: int) -> dict[Kind, int]:
    return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:most])
