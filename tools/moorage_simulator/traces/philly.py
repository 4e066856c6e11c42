"""Microsoft's Philly trace as a CSV of jobs, and the list of the nodes that each tenant owns."""

from collections.abc import Sequence
from itertools import count

from moorage_schemas.values import shown
from moorage_simulator.text import Line, UnreadableInput
from moorage_simulator.traces import Part, Trace, TraceJob, cells, table

_JOBS = ("timestamp", "duration", "num_gpus", "cluster")
_TENANTS = ("vc", "node num")
COLUMNS = f'"{",".join(_JOBS)}" or "{",".join(_TENANTS)}"'


def recognises(lines: Sequence[Line]) -> bool:
    return bool(table.header_with(lines, _JOBS) or table.header_with(lines, _TENANTS))


def read(file: str, lines: Sequence[Line]) -> Trace:
    if header := table.header_with(lines, _JOBS):
        return _jobs(file, lines, header)
    if header := table.header_with(lines, _TENANTS):
        return _tenants(file, lines, header)
    raise UnreadableInput(file, None, f"no header names the columns {COLUMNS}")


def _jobs(file: str, lines: Sequence[Line], header: table.Header) -> Trace:
    calendar, rows = cells.Calendar(lines), count(1)

    def job_of(line: int, texts: list[str]) -> TraceJob | str:
        name, row = str(next(rows)), table.row_of(texts, header)
        submitted = calendar.seconds(row["timestamp"], "timestamp")
        duration, gpus = cells.number(row["duration"], "duration"), cells.count(row["numgpus"], "num_gpus")
        if submitted is None:
            return "no_submit_time"
        if not gpus:
            return "no_width"
        if duration is None or duration <= 0:
            return "no_run_time"
        return TraceJob(line, name, submitted, [Part({"gpu": gpus}, duration)], row["cluster"], checkpoint=True)

    return table.read_jobs(file, table.body(lines, header), job_of)


def _tenants(file: str, lines: Sequence[Line], header: table.Header) -> Trace:
    trace = Trace()

    def take(line: int, row: table.Row) -> None:
        if not row["vc"] or cells.is_absent(row["nodenum"]):
            raise ValueError("a tenant needs both its vc and its node num")
        if row["vc"] in trace.tenants:
            raise ValueError(f"the tenant {shown(row['vc'])} is listed twice")
        trace.tenants[row["vc"]] = cells.count(row["nodenum"], "node num")

    table.read_all(file, lines, header, take)
    if not any(trace.tenants.values()):
        raise UnreadableInput(file, None, "no tenant has a node")
    return trace
