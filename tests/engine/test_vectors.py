"""The packed arithmetic against the same on plain lists."""

from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_engine.index.pools import Shelf
from moorage_engine.vectors import UNLIMITED, WIDTH, Ask, amounts_in, greatest, least

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
ROOMS = st.lists(st.integers(-3, 6) | st.integers(-(10**21), 10**21) | st.just(UNLIMITED), min_size=6, max_size=6)
ASKS = st.lists(st.integers(0, 3) | st.integers(0, 10**18), min_size=6, max_size=6)


def packed(amounts):
    return sum(amount << lane * WIDTH for lane, amount in enumerate(amounts))


@seeded
@given(ROOMS, ROOMS)
def test_lanes_do_not_disturb_each_other(one, other):
    assert dict(amounts_in(packed(one))) == {lane: amount for lane, amount in enumerate(one) if amount}
    assert least(packed(one), packed(other)) == packed(map(min, one, other))
    assert greatest(packed(one), packed(other)) == packed(map(max, one, other))


@seeded
@given(ASKS, ROOMS)
def test_only_what_is_asked_for_decides_whether_it_fits(ask, room):
    times = max(0, min([100] + [free // amount for amount, free in zip(ask, room, strict=True) if amount]))
    assert Ask(packed(ask)).fits(packed(room)) == (times > 0)
    assert Ask(packed(ask)).times(packed(room), 100) == times


class Numbered:
    def __init__(self, number):
        self.number = number


@seeded
@given(st.lists(st.integers(0, 3), min_size=4, max_size=4), st.lists(st.tuples(*[st.integers(-1, 4)] * 4), max_size=40))
def test_a_shelf_gives_every_node_that_fits_and_the_tightest_first(ask, rooms):
    shelf = Shelf((Numbered(number), packed(room)) for number, room in enumerate(rooms))
    clamped = [[max(free, 0) for free in room] for room in rooms]
    expected = sorted((room[::-1], n) for n, room in enumerate(clamped) if all(map(int.__ge__, room, ask)))
    assert [node.number for node in shelf.fitting(Ask(packed(ask)))] == [number for _, number in expected]
