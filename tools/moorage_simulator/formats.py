"""Telling a file's format, and reading it."""

from collections.abc import Iterator
from itertools import chain, islice

from moorage_simulator import foreign
from moorage_simulator.event_files import JSON_SUFFIXES, YAML_SUFFIXES, FileRecord, records_in
from moorage_simulator.text import Line, UnreadableInput, name_of, read_lines, suffix_of
from moorage_simulator.traces import Trace, openb, philly, sacct, swf, table

EVENTS = "events"
# Those with a header come first, since any row of nine numbers passes for SWF.
_TRACES = {"philly": philly, "openb": openb, "sacct": sacct, "swf": swf}
FORMATS = (EVENTS, *_TRACES)

_TABLE_SUFFIXES = (".csv", ".tsv", ".psv")


def read_file(
    path: str, file_format: str | None, sacct_fields: str | None
) -> Trace | foreign.Foreign | Iterator[FileRecord]:
    lines = read_lines(path)
    start = list(islice(lines, foreign.LINES_TO_RECOGNISE))
    lines = chain(start, lines)
    if foreign.recognises(start):
        return foreign.read_foreign(path, lines)
    found = _format_of(path, start, file_format or ("sacct" if sacct_fields else None))
    if found == EVENTS:
        return records_in(path, lines)
    if found == "sacct":
        return sacct.read(name_of(path), list(lines), sacct_fields)
    trace: Trace = _TRACES[found].read(name_of(path), list(lines))
    return trace


def _format_of(path: str, start: list[Line], named: str | None) -> str:
    """A named format is for the files that nothing else tells, and leaves those beside them alone."""
    suffix = suffix_of(path)
    if named == EVENTS:
        return EVENTS
    if suffix == ".swf":
        return "swf"
    found = next((name for name, trace in _TRACES.items() if trace.recognises(start)), None)
    if found and (found != "swf" or not named):
        return found
    opens_as_events = (
        next((text for _, text in start if not table.is_filler(text)), "").lstrip().startswith(("{", "[", "- "))
    )
    if not found and (opens_as_events or suffix in JSON_SUFFIXES + YAML_SUFFIXES):
        return EVENTS
    if not named and any(text.strip() for _, text in start) and suffix in _TABLE_SUFFIXES:
        cause = (
            f"its columns are not those of a trace. Philly has {philly.COLUMNS}; openb has {openb.COLUMNS}; "
            "and sacct has JobID, or needs --fields"
        )
        raise UnreadableInput(name_of(path), None, cause)
    return named or EVENTS
