"""The targets of `tools/bench/fuzz` without atheris: their seeds, some changes to those, and what fuzzing has found."""

import random

import pytest

from tools.bench.fuzz.mutating import with_another_value
from tools.bench.fuzz.seeds import seeds_of
from tools.bench.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_raises_only_its_own_error(name):
    draw, seeds = random.Random(1), list(seeds_of(name))
    for data in [*seeds[:3], *(with_another_value(draw.choice(seeds), draw) for _ in range(15))]:
        TARGETS[name](data)
