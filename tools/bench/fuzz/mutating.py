"""Changes that keep an input's syntax. Changes of single bytes seldom get past a JSON parser or a table's header."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

_VALUES: list[Any] = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 1e-9, 1e18, 1e308, 32_768, 2**31, 2**53, 2**63, 2**64 - 1, -(2**63)),
    *("", "x", "0", "1e9999", "\0", "\x1b[2J", "\ud800", "x" * 300, [], [0], [""], [[]], {}, {"": 0}, {"x": "x"}),
]
_WORDS = [
    *("", "0", "-1", "0.0001", "1e99", "1e-99", "32769", "999999999999", "9" * 18, "9" * 5000, "1E", "1P", "nan"),
    *("\N{ARABIC-INDIC DIGIT THREE}", "\N{SUPERSCRIPT TWO}", "0001-01-01T00:00+23:59", "9999-12-31T23:59", '"', "\0"),
]
_WORD = re.compile(rb"[^\s,;|=]+")


def with_another_value(data: bytes, draw: random.Random) -> bytes:
    """One value of a line of JSON is replaced or removed, or else one word of any text is replaced."""
    lines = data.split(b"\n")
    number = draw.randrange(len(lines))
    try:
        value = json.loads(lines[number])
        places = list(_places_in(value))
        (owner, key), (other, other_key) = draw.choice(places), draw.choice(places)
    except (ValueError, IndexError, RecursionError):
        if not (words := list(_WORD.finditer(data))):
            return data
        word = draw.choice(words)
        return data[: word.start()] + draw.choice(_WORDS).encode() + data[word.end() :]
    if draw.random() < 0.1:
        del owner[key]
    else:
        owner[key] = json.loads(json.dumps(other[other_key])) if draw.random() < 0.2 else draw.choice(_VALUES)
    lines[number] = json.dumps(value, separators=(",", ":")).encode()
    return b"\n".join(lines)


def _places_in(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places_in(value[key])
