"""The Standard Workload Format of the Parallel Workloads Archive, read as one node with `MaxProcs` CPUs."""

import re
from collections.abc import Iterable
from typing import Any

from moorage_schemas.values import Number, shown
from moorage_simulator.text import Line, UnreadableInput
from moorage_simulator.traces import Trace

NODE = "machine"

_NUMBER = re.compile(r"[+-]?[0-9]{1,18}(\.[0-9]{0,18})?")
_WHOLE_NUMBERS = re.compile(r"(-?[0-9]{1,18},)+-?[0-9]{1,18}")
_SIZE = re.compile(r'[\s";#]*max\s*(procs|nodes)["\s,;]*:["\s,;]*(.*)', re.IGNORECASE)
_COUNT = re.compile(r"([0-9]{1,15})(?![0-9]|[.,\'][0-9]|\s[0-9]{3}\b)")
_FIELDS = 18
_JOB, _SUBMITTED, _RUN, _ALLOCATED, _REQUESTED, _ESTIMATE, _USER = 0, 1, 3, 4, 7, 8, 11


def recognises(lines: Iterable[Line]) -> bool:
    for _, text in lines:
        fields = _fields(text)
        if _SIZE.match(text) and text.lstrip('" \t').startswith(";"):
            return True
        if len(fields) > _ESTIMATE and all(map(_NUMBER.fullmatch, fields)):
            return True
        if text.lstrip().startswith(("{", "[", "- ")):
            break
    return False


def read(file: str, lines: Iterable[Line]) -> Trace:
    trace = Trace()
    sizes: dict[str, int] = {}
    rows: list[tuple[int, list[Number]]] = []
    for number, text in lines:
        if size := _SIZE.match(text):
            if count := _COUNT.match(size[2]):
                sizes[size[1].lower()] = int(count[1])
            elif size[2][:1].isdigit():
                raise UnreadableInput(file, number, f"{shown(size[2])} is not a whole number without separators")
        fields = [] if text.lstrip('" \t').startswith((";", "#")) else _fields(text)
        # A title, or the names of the columns, may stand above the first job.
        if fields and (rows or _NUMBER.fullmatch(fields[0])):
            rows.append((number, _row(file, number, fields, len(rows[0][1]) if rows else _ESTIMATE + 1)))
    processors = sizes.get("procs") or sizes.get("nodes")
    if not processors:
        raise UnreadableInput(file, None, 'the machine\'s size is not given; add a line like "; MaxProcs: 128"')
    trace.events.append((1, {"type": "node.set", "time": 0, "node": NODE, "resources": {"cpu": processors}}))
    for number, row in rows:
        job = _job(row, processors)
        if isinstance(job, str):
            trace.skipped[job] += 1
        else:
            trace.events.append((number, job))
    return trace


def _fields(text: str) -> list[str]:
    """The format has spaces between its fields, and a spreadsheet puts something else."""
    separator = next((mark for mark in ";|,\t" if text.count(mark) >= _ESTIMATE), None)
    if separator is None:
        return text.replace('"', "").split()
    fields = [field.strip(' "') for field in text.rstrip(separator + ' "').split(separator)]
    return [field or "-1" for field in fields] if any(fields) else []


def _row(file: str, number: int, fields: list[str], least: int) -> list[Number]:
    if len(fields) < least:
        raise UnreadableInput(file, number, f"the row has {len(fields)} fields, and a job has {_FIELDS}")
    if _WHOLE_NUMBERS.fullmatch(",".join(fields)) and "," not in "".join(fields):
        return list(map(int, fields[:_FIELDS]))
    row: list[Number] = []
    for position, field in enumerate(fields[:_FIELDS], 1):
        if not _NUMBER.fullmatch(field):
            raise UnreadableInput(file, number, f"field {position} is {shown(field)}, which is not a number")
        row.append(float(field) if "." in field else int(field))
    return row


def _job(row: list[Number], processors: int) -> dict[str, Any] | str:
    """The submission, or the cause why the row is skipped."""
    width = row[_REQUESTED] if row[_REQUESTED] > 0 else row[_ALLOCATED]
    causes = {
        "no_submit_time": row[_SUBMITTED] < 0,
        "no_width": width <= 0,
        "too_wide": width > processors,
        "no_run_time": row[_RUN] <= 0,
        "no_estimate": row[_ESTIMATE] <= 0,
    }
    if any(causes.values()):
        return next(cause for cause, applies in causes.items() if applies)
    job = {
        "type": "job.submitted",
        "time": row[_SUBMITTED],
        "job": str(int(row[_JOB])),
        "resources": {"cpu": width},
        "time_limit": row[_ESTIMATE],
        "run": {"duration": min(row[_RUN], row[_ESTIMATE])},
    }
    if len(row) > _USER and row[_USER] >= 0:
        job["user"] = str(int(row[_USER]))
    return job
