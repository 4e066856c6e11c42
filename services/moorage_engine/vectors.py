"""Resources as vectors of integers, each packed into one Python int.

Resource number i has the lane of bits from `i * WIDTH`, and the vector is the sum of `amount << i * WIDTH`. So `+`,
`-` and `* n` act on every lane at once, a new resource changes no vector, and a comparison of all lanes is an addition
and a mask. A lane may be negative, as on a node that shrank under its tasks. Only this module knows the packing.

A resource on one flavor, such as `gpu@a100`, has a lane in the vectors of queues. Once GPUs are shared, each device has
one in the vectors of its node, after those of all resources.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from moorage_schemas import limits

Vector = int
LaneSet = int  # the top bit of each lane in it

WIDTH = 96
UNLIMITED = 1 << (WIDTH - 3)  # above any sum that the limits allow, and far from the lane's top bit
_TOP = 1 << (WIDTH - 1)
_LANE = (1 << WIDTH) - 1

# Every task takes one slot, which bounds the tasks on a node whatever else they ask for. No resource has this name.
SLOTS = ""
# The lanes that nodes are sorted by, least significant first.
CORE = (SLOTS, "memory", "cpu", "gpu")
GPU = CORE.index("gpu")
DEVICE = 1000  # thousandths
_CORE_MASK = (1 << len(CORE) * WIDTH) - 1

# _TOPS[n] has the top bit of the first n lanes. Added to a vector, it leaves that bit set where the lane is >= 0.
_TOPS = [0]
_MOST_NAMES = len(CORE) + limits.RESOURCE_NAMES + limits.FLAVORED_NAMES


def _provide_for(lanes: int) -> None:
    while len(_TOPS) <= lanes + 1:
        _TOPS.append(_TOPS[-1] << WIDTH | _TOP)


_provide_for(_MOST_NAMES)
_CORE_TOPS = _TOPS[len(CORE)]


def _lanes_in(vector: Vector) -> int:
    return vector.bit_length() // WIDTH + 1


def amounts_in(vector: Vector) -> Iterator[tuple[int, int]]:
    """Each lane that is not zero, with its amount."""
    lanes = _lanes_in(vector)
    raised = vector + _TOPS[lanes]
    for lane in range(lanes):
        if amount := (raised >> lane * WIDTH & _LANE) - _TOP:
            yield lane, amount


def vector_of(amounts: Iterable[tuple[int, int]]) -> Vector:
    """The inverse of `amounts_in`."""
    return sum([amount << lane * WIDTH for lane, amount in amounts])


def amounts_from(vector: Vector, first: int) -> list[int]:
    """Of each lane from this one on, at least up to the last that is not zero."""
    lanes = _lanes_in(vector)
    raised = vector + _TOPS[lanes] >> first * WIDTH
    return [(raised >> shift & _LANE) - _TOP for shift in range(0, (lanes - first) * WIDTH, WIDTH)]


def vector_on(first: int, offsets: Sequence[int], amount: int) -> Vector:
    """With this amount in the lane `first + offset`, as often as the offset is listed."""
    _provide_for(first + max(offsets, default=0) + 1)
    return sum([amount << offset * WIDTH for offset in offsets]) << first * WIDTH


def without_slots(vector: Vector) -> Vector:
    return vector - amount_in(vector, 0)


def least(one: Vector, other: Vector) -> Vector:
    """The smaller amount in each lane."""
    tops = _TOPS[max(one.bit_length(), other.bit_length()) // WIDTH + 1]
    raised_gap = one - other + tops
    not_smaller = raised_gap & tops
    return one - (raised_gap & (not_smaller - (not_smaller >> WIDTH - 1)))


def greatest(one: Vector, other: Vector) -> Vector:
    """The larger amount in each lane."""
    return one + other - least(one, other)


def below_zero(vector: Vector) -> LaneSet:
    tops = _TOPS[_lanes_in(vector)]
    return tops & ~(vector + tops)


def where(lanes: LaneSet, inside: Vector, outside: Vector) -> Vector:
    """`inside` in these lanes, and `outside` in the others."""
    tops = _TOPS[max(lanes.bit_length(), inside.bit_length(), outside.bit_length()) // WIDTH + 1]
    bits = (lanes << 1) - (lanes >> WIDTH - 1)
    return ((inside + tops) & bits | (outside + tops) & ~bits) - tops


def amount_in(vector: Vector, lane: int) -> int:
    return (vector + _TOPS[lane + 1] >> lane * WIDTH & _LANE) - _TOP


def largest_part(vector: Vector, wholes: Sequence[tuple[int, int]], scale: int) -> int:
    """Of any lane's amount in its whole, times the scale, and at least 0. The lanes are in order."""
    raised, largest = vector + _TOPS[wholes[-1][0] + 1] if wholes else 0, 0
    for lane, whole in wholes:
        if (amount := (raised >> lane * WIDTH & _LANE) - _TOP) > 0 and (part := amount * scale // whole) > largest:
            largest = part
    return largest


def core_of(room: Vector) -> Vector:
    """The core lanes, none below zero. As plain ints, these sort by GPUs, then CPUs, then memory."""
    if (room + _CORE_TOPS) & _CORE_TOPS != _CORE_TOPS:
        room -= least(room, 0)
    return room & _CORE_MASK


class Ask:
    """A vector that is to be fitted into room. What it does not ask for plays no part, even if that is overdrawn."""

    __slots__ = ("_amounts", "_offset", "_tops", "core", "core_test", "lanes", "others", "vector")

    def __init__(self, vector: Vector) -> None:
        self.vector = vector
        self.core = vector & _CORE_MASK
        self._amounts = [(lane * WIDTH, amount) for lane, amount in amounts_in(vector)]
        # The least amount of each resource outside the core lanes that it asks for.
        self.others = sum(1 << shift for shift, _ in self._amounts) & ~_CORE_MASK
        self._tops = _TOPS[_lanes_in(vector)]
        self.lanes: LaneSet = sum(_TOP << shift for shift, _ in self._amounts)
        self._offset = self._tops - vector
        self.core_test = self._offset, self.lanes & _CORE_TOPS  # for loops that cannot afford to call `fits`

    def fits(self, room: Vector) -> bool:
        return (room + self._offset) & self.lanes == self.lanes

    def lacking(self, room: Vector) -> LaneSet:
        return self.lanes & ~(room + self._offset)

    def is_overdrawn(self, room: Vector) -> bool:
        """Whether the room is below zero in anything that it asks for."""
        return (room + self._tops) & self.lanes != self.lanes

    def times(self, room: Vector, most: int) -> int:
        """How often it fits, up to `most`."""
        if (room + self._offset) & self.lanes != self.lanes:
            return 0
        if most > 1:
            raised = room + self._tops
            for shift, amount in self._amounts:
                most = min(most, ((raised >> shift & _LANE) - _TOP) // amount)
        return most

    def shortfall(self, room: Vector, count: int) -> int:
        """How much `count` of it lack in the room, in millionths of one, by the resource that lacks most."""
        raised = room + self._tops
        lacking = (
            count * 10**6 - ((raised >> shift & _LANE) - _TOP) * 10**6 // amount for shift, amount in self._amounts
        )
        return max(0, *lacking)

    def next_core(self, core: Vector) -> Vector:
        """`core` if it has enough in the core lanes. Else a greater one, such that nothing in between has enough."""
        end = (self.lanes & _CORE_TOPS & ~(core + self._offset)).bit_length()
        return core >> end << end | self.core & (1 << end) - 1


@lru_cache(maxsize=4096)
def ask_for(vector: Vector) -> Ask:
    return Ask(vector)


class Lanes:
    """Which resource has which lane. Only nodes and queues add names, so that no submitter can use them up."""

    __slots__ = ("_numbers", "flavored", "flavors", "names", "plenty", "shares_gpus")

    def __init__(self) -> None:
        self.names = list(CORE)
        self._numbers = {name: lane for lane, name in enumerate(CORE)}
        self.plenty = self.limit({})
        self.flavored: LaneSet = 0  # of the names such as gpu@a100
        self.flavors: list[str] = []  # all that nodes have ever had
        self.shares_gpus = False  # whether a job has ever asked for a part of one

    def __contains__(self, name: str) -> bool:
        return name in self._numbers

    def on_flavor(self, amounts: Mapping[str, int], flavor: str | None) -> dict[str, int]:
        """The same amounts under their flavored names, as far as those have lanes."""
        if not flavor or not self.flavored:
            return {}
        named = ((f"{name}@{flavor}", amount) for name, amount in amounts.items())
        return {name: amount for name, amount in named if amount and name in self._numbers}

    def unknown(self, amounts: Mapping[str, int]) -> list[str]:
        return [name for name, amount in amounts.items() if amount and name not in self._numbers]

    def add(self, name: str) -> None:
        self._numbers[name] = len(self.names)
        self.names.append(name)
        self.flavored |= self.set_of([name]) if "@" in name else 0
        self.plenty = self.limit({})

    def vector(self, amounts: Mapping[str, int], slots: int = 0) -> Vector:
        return slots + sum(amount << self._numbers[name] * WIDTH for name, amount in amounts.items() if amount)

    def limit(self, amounts: Mapping[str, int]) -> Vector:
        """A resource that is not named is unlimited."""
        return self.vector({name: amounts.get(name, UNLIMITED) for name in self.names})

    def number(self, name: str) -> int:
        return self._numbers[name]

    def set_of(self, names: Iterable[str]) -> LaneSet:
        return sum(_TOP << self._numbers[name] * WIDTH for name in names if name in self._numbers)

    def known(self, amounts: Mapping[str, int]) -> Vector:
        """Without the resources that no node has declared."""
        return self.vector({name: amount for name, amount in amounts.items() if name in self._numbers})

    def amounts(self, vector: Vector) -> dict[str, int]:
        return {self.names[lane]: amount for lane, amount in amounts_in(vector) if 0 < lane < len(self.names)}
