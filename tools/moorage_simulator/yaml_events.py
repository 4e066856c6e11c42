"""Events in YAML 1.2, where `no` and `01:30:00` stay text."""

import json
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from moorage_schemas import limits
from moorage_schemas.values import shown
from moorage_simulator.text import UnreadableInput

_TAG = "tag:yaml.org,2002:"
_NOT_TEXT = {_TAG + name for name in ("null", "bool", "int", "float")}
_BAD_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\udc80-\udcff]")
_TOO_DEEP = f"nested too deeply; the limit is {limits.NESTING} levels"
_TOO_LARGE = f"too large; the limit is {limits.EVENT_BYTES:,} bytes an event"


def yaml_records(file: str, text: str) -> Iterator[tuple[int, bytes]]:
    """Each document is a list of events, one event, or a scenario that has its list under `events`."""
    reader, documents = _composed(file, text)
    events = [node for document in documents for node in _events_in(file, document)]
    reader.check_sizes(events)
    for node in events:
        yield node.start_mark.line + 1, json.dumps(reader.value(node), separators=(",", ":")).encode()


def yaml_objects(file: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each document is one object, or a list that has them under `items`, as kubectl prints it."""
    reader, documents = _composed(file, text)
    objects = [node for document in documents for node in _objects_in(document)]
    reader.check_sizes(objects)
    return ((node.start_mark.line + 1, reader.value(node)) for node in objects)


def _objects_in(document: Node) -> list[Node]:
    for key, value in document.value if isinstance(document, MappingNode) else ():
        if key.value == "items" and isinstance(value, SequenceNode):
            return list(value.value)
    return [] if document.tag == _TAG + "null" else [document]


def _composed(file: str, text: str) -> tuple["_Reader", list[Node]]:
    if bad := _BAD_CHARACTER.search(text):
        raise UnreadableInput(file, text.count("\n", 0, bad.start()) + 1, "this is not text in UTF-8; save it as that")
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _Composer
    try:
        with warnings.catch_warnings(action="ignore"):
            documents = list(yaml.compose_all(text))
    except _TooLarge as error:
        raise UnreadableInput(file, error.args[0], _TOO_LARGE) from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        opened = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise UnreadableInput(file, mark.line + 1 if mark else None, f"not YAML: {error.problem}{opened}") from None
    except RecursionError:
        raise UnreadableInput(file, None, _TOO_DEEP) from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:  # The scanner leaves some checks to Python.
        cause = str(error).partition("\n")[0].partition(";")[0]
        raise UnreadableInput(file, None, f"not YAML: {cause}") from None
    return _Reader(file, yaml), documents


class _TooLarge(Exception):
    """At this line."""


class _Composer(Composer):
    """Parsing is slow, so it gives up on an event as soon as that has more values than its bytes could hold."""

    _values = 0  # of the event
    _events_depth = 1

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.depth == 1:
            self._events_depth = 2 if isinstance(index, ScalarNode) and index.value in ("events", "items") else 1
        begins_event = parent is None or (isinstance(parent, SequenceNode) and self.depth == self._events_depth)
        self._values = 1 if begins_event else self._values + 1
        if self._values > limits.EVENT_BYTES // 2:
            raise _TooLarge(parent.start_mark.line + 1)
        return super().compose_node(parent, index)


def _events_in(file: str, document: Node) -> list[Node]:
    if isinstance(document, MappingNode):
        fields = {key.value: value for key, value in document.value if isinstance(key, ScalarNode)}
        if "type" in fields:
            return [document]
        document = fields.get("events", document)
    if isinstance(document, SequenceNode):
        return list(document.value)
    if document.tag == _TAG + "null":
        return []
    cause = 'this is neither a list of events nor an event with a "type"'
    if isinstance(document, MappingNode) and any(key.value in ("kind", "partitions") for key, _ in document.value):
        cause += "; `moorage import` makes events of another scheduler's file"
    raise UnreadableInput(file, document.start_mark.line + 1, cause)


class _Reader:
    """Nodes to JSON values. Aliases can make a small file stand for a huge value, so the sizes are counted first."""

    def __init__(self, file: str, yaml: YAML) -> None:
        self._file = file
        self._constructor = yaml.constructor
        self._sizes: dict[int, int] = {}  # by the identity of a node

    def check_sizes(self, events: list[Node]) -> None:
        total = 0
        for node in events:
            total += (size := self._size_of(node, 0))
            if size > 4 * limits.EVENT_BYTES:
                raise self._error(node, _TOO_LARGE)
            if total > limits.LINE_BYTES:
                raise self._error(
                    node, f"too large with its aliases written out; the limit is {limits.LINE_BYTES:,} bytes"
                )

    def _size_of(self, node: Node, depth: int) -> int:
        if isinstance(node, ScalarNode):
            return len(node.value) + 4
        if id(node) not in self._sizes:
            if depth > limits.NESTING:
                raise self._error(node, _TOO_DEEP)
            children = chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
            self._sizes[id(node)] = 4 + sum(self._size_of(child, depth + 1) for child in children)
        return self._sizes[id(node)]

    def value(self, node: Node, depth: int = 0) -> Any:
        if depth > limits.NESTING:
            raise self._error(node, _TOO_DEEP)
        if isinstance(node, SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, MappingNode):
            return self._mapping(node, depth)
        if node.tag not in _NOT_TEXT:
            return node.value
        try:
            if len(node.value) > 400:
                raise ValueError
            return self._constructor.construct_object(node)
        except (ValueError, KeyError, IndexError):
            raise self._error(node, f"{shown(node.value)} is not a valid {node.tag.removeprefix(_TAG)}") from None

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value_node in node.value:
            value = self.value(value_node, depth + 1)
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be text")
            if key.tag == _TAG + "merge":
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise self._error(key, "<< takes mappings only")
                    merged = base | merged
            elif key.value in own:
                raise self._error(key, f"the key {shown(key.value)} is given twice")
            else:
                own[key.value] = value
        return merged | own

    def _error(self, node: Node, cause: str) -> UnreadableInput:
        return UnreadableInput(self._file, node.start_mark.line + 1, cause)
