"""The known name that a misspelt one was most likely meant to be."""

from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches

_NEIGHBOURS = 50


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Comparing is slow, so of many names only those are compared that begin or end most like it."""
    forwards = sorted(known)
    backwards = sorted([other[::-1] for other in forwards])
    near = {*_around(name, forwards), *(other[::-1] for other in _around(name[::-1], backwards))}
    return next(iter(get_close_matches(name, near, n=1)), None)


def _around(name: str, names: list[str]) -> list[str]:
    position = bisect_left(names, name)
    return names[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS]
