"""Files of events: JSON Lines, a JSON list, or a YAML list."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from moorage_schemas import limits
from moorage_schemas.parsing import InvalidEvent, load_record
from moorage_simulator.text import Line, UnreadableInput, name_of, read_lines, suffix_of

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")

_OPENS_JSON = re.compile(r'[\[{][\s\[{]*("|$)')  # as against YAML's flow style, whose keys are bare
_GAP = re.compile(r"[\s,]*")


class FileRecord(NamedTuple):
    """The bytes that stand for one event. They need not be valid."""

    line: int
    record: bytes


class FileEvent(NamedTuple):
    file: str
    line: int
    data: dict[str, Any]
    record: bytes


def read_events(path: str) -> Iterator[FileEvent]:
    """Each is a JSON object within the limits of a record, or the file is unreadable."""
    file = name_of(path)
    for line, record in records_in(path, read_lines(path)):
        try:
            yield FileEvent(file, line, load_record(record), record)
        except InvalidEvent as error:
            raise UnreadableInput(file, line, error.message) from None


def records_in(path: str, lines: Iterator[Line]) -> Iterator[FileRecord]:
    file, suffix = name_of(path), suffix_of(path)
    first = next((line for line in lines if not _is_filler(line)), None)
    if first is None:
        return iter(())
    lines, start = chain([first], lines), first.text.strip()
    if suffix in YAML_SUFFIXES or (suffix not in JSON_SUFFIXES and not _OPENS_JSON.match(start)):
        from moorage_simulator.yaml_events import yaml_records

        text = whole_text(file, lines, limits.YAML_BYTES)
        return (FileRecord(*found) for found in yaml_records(file, "\n" * (first.number - 1) + text))
    one_a_line = start.startswith("{") and start.endswith("}") and not start.replace(" ", "").startswith('{"events":')
    if one_a_line or (suffix in (".jsonl", ".ndjson") and start not in ("[", "{") and not start.startswith("[{")):
        return (FileRecord(line.number, _bytes(line.text)) for line in lines if not _is_filler(line))
    return _json_records(file, whole_text(file, lines, limits.LINE_BYTES, "JSON"), first.number)


def _is_filler(line: Line) -> bool:
    return not line.text.strip() or line.text.lstrip().startswith(("#", "//"))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def whole_text(file: str, lines: Iterable[Line], most: int, kind: str = "YAML") -> str:
    texts, size = [], 0
    for line in lines:
        texts.append(line.text)
        size += len(line.text) + 1
        if size > most:
            raise UnreadableInput(file, None, f"a {kind} file may have {most:,} bytes; use JSON Lines for more")
    return "\n".join(texts) + "\n"


def _json_records(file: str, text: str, first_line: int) -> Iterator[FileRecord]:
    """A list, objects one after the other as jq prints them, or a scenario that has its list under `events`."""
    decoder = json.JSONDecoder(parse_int=float)  # only the extent of each value is wanted, however long its numbers
    position, line, in_list = 0, first_line, False
    while True:
        gap = _GAP.match(text, position)
        assert gap
        position, line = gap.end(), line + gap[0].count("\n")
        if position == len(text):
            break
        if text[position] == ("]" if in_list else "["):
            position, in_list = position + 1, not in_list
            continue
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise UnreadableInput(file, first_line + error.lineno - 1, f"not JSON: {error.msg.lower()}") from None
        except RecursionError:
            raise UnreadableInput(file, line, f"nested too deeply; the limit is {limits.NESTING} levels") from None
        if not in_list and isinstance(value, dict) and "type" not in value and isinstance(value.get("events"), list):
            events = json.loads(text[position:end], parse_int=_bounded_int)["events"]
            yield from (FileRecord(line, json.dumps(event).encode()) for event in events)
        else:
            yield FileRecord(line, _bytes(text[position:end]))
        position, line = end, line + text.count("\n", position, end)
    if in_list:
        raise UnreadableInput(file, line - 1, 'not JSON: the file ends before the "]" of its list')


def _bounded_int(digits: str) -> int | float:
    return int(digits) if len(digits) < 30 else float(digits)
