"""Checking that stored fields have the types that their class declares, and that a job's size is within the limits.

A sound hash does not show that a scheduler wrote the record, and text in place of a number would fail far from there,
or be multiplied.
"""

import dataclasses
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from moorage_engine import facts
from moorage_schemas import limits
from moorage_schemas.values import shown

# For each type that a value may have: None, or if it is a list or a map, the rule for what it holds.
Rule = dict[type, "Rule | None"]

# Readers make a list with an entry for each task, which a few bytes here could make larger than any memory.
_SIZES = ("count", "min_count", "counts", "groups")


def checker_of(hints: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    """For an object with these fields. It raises `ValueError`, and leaves the objects within to their own checkers."""
    rules = {key: _rule_of(hint) for key, hint in hints.items()}
    sizes = [key for key in _SIZES if key in hints]

    def check(data: dict[str, Any]) -> None:
        try:
            for key, value in data.items():
                if (rule := rules[key][type(value)]) and value:
                    _check_contents(value, rule)
        except KeyError:
            cause = f"cannot be {shown(value)}" if key in rules else "is not known"
            raise ValueError(f"the field {shown(key)} {cause}") from None
        for key in sizes:
            if (value := data.get(key)) and _is_too_large(key, value):
                raise ValueError(f"the field {shown(key)} is larger than a job can be")

    return check


def _is_too_large(key: str, value: Any) -> bool:
    if type(value) is int:
        return value > limits.TASKS_PER_JOB
    return len(value) > limits.GROUPS_PER_JOB or (key == "counts" and max(value.values()) > limits.TASKS_PER_JOB)


def _check_contents(contents: Any, rule: Rule) -> None:
    """Of a list or a map."""
    for value in contents.values() if type(contents) is dict else contents:
        if deeper := rule[type(value)]:
            _check_contents(value, deeper)


def _rule_of(hint: Any) -> Rule:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (facts.Thousandths, facts.Millionths):
        return {int: None, float: None}
    if hint == facts.JsonText:
        return dict.fromkeys([NoneType, bool, int, float, str, list, dict])
    if origin in (Union, UnionType):
        return {kind: rule for choice in arguments for kind, rule in _rule_of(choice).items()}
    if origin in (list, dict):
        return {origin: _rule_of(arguments[-1])}
    return {dict if dataclasses.is_dataclass(hint) else hint: None}
