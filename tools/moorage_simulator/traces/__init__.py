"""Readers of other systems' job histories. Each gives events for the simulated executor."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Trace:
    events: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # each with its line
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by cause
