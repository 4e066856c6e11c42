"""Events in YAML 1.2, where `no` and `01:30:00` stay text."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from moorage_schemas import limits
from moorage_schemas.values import shown
from moorage_simulator.text import UnreadableInput

_TAG = "tag:yaml.org,2002:"
_NOT_TEXT = {_TAG + name for name in ("null", "bool", "int", "float")}
_BAD_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\udc80-\udcff]")
_TOO_DEEP = f"nested too deeply; the limit is {limits.NESTING} levels"


def yaml_records(file: str, text: str) -> Iterator[tuple[int, bytes]]:
    """Each document is a list of events, one event, or a scenario that has its list under `events`."""
    if bad := _BAD_CHARACTER.search(text):
        raise UnreadableInput(file, text.count("\n", 0, bad.start()) + 1, "this is not text in UTF-8; save it as that")
    yaml = YAML(typ="safe", pure=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            documents = list(yaml.compose_all(text))
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        opened = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise UnreadableInput(file, mark.line + 1 if mark else None, f"not YAML: {error.problem}{opened}") from None
    except (YAMLError, AssertionError) as error:
        raise UnreadableInput(file, None, f"not YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise UnreadableInput(file, None, _TOO_DEEP) from None
    reader = _Reader(file, yaml)
    for document in documents:
        for node in _events_in(file, document):
            yield node.start_mark.line + 1, json.dumps(reader.event(node), separators=(",", ":")).encode()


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
    raise UnreadableInput(file, document.start_mark.line + 1, cause)


class _Reader:
    """Nodes to JSON values. Aliases can make a small file stand for a huge value, so the size is counted on the way."""

    def __init__(self, file: str, yaml: YAML) -> None:
        self._file = file
        self._constructor = yaml.constructor
        self._size = 0  # of all events so far
        self._most = 0

    def event(self, node: Node) -> Any:
        self._most = min(self._size + 4 * limits.EVENT_BYTES, limits.LINE_BYTES)
        return self._value(node, 0)

    def _value(self, node: Node, depth: int) -> Any:
        self._size += len(node.value) + 4
        if self._size > self._most:
            raise self._error(node, f"too large; the limit is {limits.EVENT_BYTES:,} bytes an event")
        if depth > limits.NESTING:
            raise self._error(node, _TOO_DEEP)
        if isinstance(node, SequenceNode):
            return [self._value(item, depth + 1) for item in node.value]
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
            value = self._value(value_node, depth + 1)
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be text")
            self._size += len(key.value)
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
