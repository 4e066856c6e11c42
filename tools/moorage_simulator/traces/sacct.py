"""Slurm's accounting, as `sacct --parsable` or `--parsable2` prints it."""

import re
from collections.abc import Sequence

from moorage_schemas.values import Number, shown
from moorage_simulator.text import Line
from moorage_simulator.traces import Part, Trace, TraceJob, cells, sacct_layout, table
from moorage_simulator.traces.sacct_fields import JOB_ID, first_of, gpu_types, size_of, span

recognises = sacct_layout.recognises

_USUAL_KEYS = sacct_layout.USUAL_FIELDS.split(",")
_STATE = re.compile(r"[A-Za-z_]+\+?( by -?[0-9]+)?|", re.IGNORECASE)
_NOT_ENDED = frozenset({"RUNNING", "SUSPENDED", "R", "S"})


def read(file: str, lines: Sequence[Line], fields: str | None = None) -> Trace:
    header, calendar = sacct_layout.layout_of(file, lines, fields), cells.Calendar(lines)

    def job_of(line: int, texts: list[str]) -> TraceJob | str:
        found: list[TraceJob | str] = []
        faults = []
        for row in sacct_layout.readings(texts, header):
            try:
                found.append(_job(line, row, calendar))
            except ValueError as error:
                faults.append(error)
        if not found:
            advice = "" if header.keys != _USUAL_KEYS else "; if the file has other fields, name them with --fields"
            raise ValueError(f"{faults[0]}{advice}")
        if any(other != found[0] for other in found[1:]):
            raise ValueError("a field holds the separator, and it is unclear which; use another --delimiter of sacct")
        return found[0]

    trace = table.read_jobs(file, table.body(lines, header), job_of)
    _join_components(trace)
    if {"alloctres", "reqtres", "allocgres", "reqgres"}.isdisjoint(header.keys):
        trace.notes.append(f"{file}: it has no AllocTRES, so no job asks for a GPU")
    return trace


def _job(line: int, row: table.Row, calendar: cells.Calendar) -> TraceJob | str:
    name = first_of(row, "jobid", "jobidraw")
    if not (job_id := JOB_ID.fullmatch(name)):
        raise ValueError(f"JobID is {shown(name)}, and should be like 12, 12_3 or 12+1")
    if job_id["step"]:
        return "job_step"
    submitted, started, ended = (calendar.seconds(row.get(key.lower(), ""), key) for key in ("Submit", "Start", "End"))
    duration, limit = span(row, "Elapsed", 1), span(row, "Timelimit", 60)
    resources, nodes = size_of(row)
    if cause := _why_it_has_no_whole_run(row, started, ended):
        return cause
    if duration is None and started and ended:
        duration = ended - started - (span(row, "Suspended", 1) or 0)
    if not submitted:
        return "no_submit_time"
    if duration is None or duration <= 0:
        return "no_run_time"
    if not resources:
        return "no_width"
    # Slurm ends a job a little after its limit.
    part = Part(resources, min(duration, limit or duration), nodes, gpu_types(row))
    identity = (row.get("cluster"), name, submitted, started)
    account, user = row.get("account"), first_of(row, "user", "uid")
    return TraceJob(line, name, submitted, [part], account, user, limit or None, identity=identity)


def _why_it_has_no_whole_run(row: table.Row, started: Number | None, ended: Number | None) -> str | None:
    state = row.get("state", "").upper()
    if not _STATE.fullmatch(state):
        raise ValueError(f"State is {shown(row['state'])}, and should be like COMPLETED")
    unplaced = row.get("nodelist", "").lower() == "none assigned"
    if state in ("PENDING", "PD") or unplaced or ("start" in row and not started):
        return "never_ran"
    if state in _NOT_ENDED or ("end" in row and not ended):
        return "not_ended"
    return None


def _join_components(trace: Trace) -> None:
    """The components 12+0 and 12+1 of a heterogeneous job start together, so they are one job."""
    jobs: list[TraceJob] = []
    wholes: dict[str, TraceJob] = {}
    seen = set()
    for job in trace.jobs:
        name, plus, _ = job.name.partition("+")
        if not plus:
            jobs.append(job)
        elif job.identity in seen:
            trace.skipped["duplicate"] += 1
        else:
            seen.add(job.identity)
            whole = wholes.setdefault(f"{name} {job.submitted}", job)
            if whole is job:
                job.name = name
                jobs.append(job)
            else:
                whole.parts += job.parts
                whole.time_limit = whole.time_limit and job.time_limit and max(whole.time_limit, job.time_limit)
    trace.jobs = jobs
