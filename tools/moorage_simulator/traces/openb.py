"""Alibaba's cluster-trace-gpu-v2023: its lists of nodes and its lists of pods."""

from collections.abc import Sequence

from moorage_schemas import limits
from moorage_schemas.values import Number
from moorage_simulator.text import Line, UnreadableInput
from moorage_simulator.traces import Part, Trace, TraceJob, cells, flavor_of, table

MODEL = "model"  # the label of a node's kind of GPU

_NODES = ("sn", "cpu_milli", "memory_mib", "gpu")
_PODS = ("name", "cpu_milli", "memory_mib", "num_gpu")
COLUMNS = f'"{",".join(_PODS)}" or "{",".join(_NODES)}"'


def recognises(lines: Sequence[Line]) -> bool:
    return bool(table.header_with(lines, _PODS) or table.header_with(lines, _NODES))


def read(file: str, lines: Sequence[Line]) -> Trace:
    if header := table.header_with(lines, _PODS):
        return _pods(file, lines, header)
    if header := table.header_with(lines, _NODES):
        return _nodes(file, lines, header)
    raise UnreadableInput(file, None, f"no header names the columns {COLUMNS}")


def _resources(row: table.Row, gpus: str) -> dict[str, Number]:
    if cells.is_absent(row["cpumilli"]) or cells.is_absent(row["memorymib"]):
        raise ValueError("cpu_milli or memory_mib has no value; write 0 for none")
    resources = {
        "cpu": cells.count(row["cpumilli"], "cpu_milli") / 1000,
        "memory": round(cells.amount(row["memorymib"], "memory_mib") * 2**20),
        "gpu": cells.count(row[table.key_of(gpus)], gpus),
    }
    return {name: amount for name, amount in resources.items() if amount}


def _nodes(file: str, lines: Sequence[Line], header: table.Header) -> Trace:
    trace = Trace()

    def take(line: int, row: table.Row) -> None:
        labels = {} if cells.is_absent(row.get("model", "")) else {MODEL: row["model"]}
        if not (resources := _resources(row, "gpu")):
            raise ValueError("the node has no cpu_milli, memory_mib or gpu")
        trace.events.append((line, {"type": "node.set", "node": row["sn"], "resources": resources, "labels": labels}))

    table.read_all(file, lines, header, take)
    if not trace.events:
        raise UnreadableInput(file, None, "it holds no nodes")
    flavors = [flavor_of(event["labels"].get(MODEL, "")) or None for _, event in trace.events]
    if len(set(flavors) - {None}) > limits.FLAVORS:
        trace.notes.append(f"{file}: it has more than {limits.FLAVORS} models, so its nodes get no flavor")
    else:
        for (_, event), flavor in zip(trace.events, flavors, strict=True):
            event["flavor"] = flavor
    return trace


def _pods(file: str, lines: Sequence[Line], header: table.Header) -> Trace:
    def job_of(line: int, texts: list[str]) -> TraceJob | str:
        row = table.row_of(texts, header)
        resources, times = _resources(row, "num_gpu"), _times(row)
        if not row["name"]:
            raise ValueError("the pod has no name")
        if isinstance(times, str):
            return times
        if not resources:
            return "no_width"
        if resources.get("gpu") == 1 and 0 < (part := round(cells.amount(row.get("gpumilli", ""), "gpu_milli"))) < 1000:
            resources["gpu"] = part / 1000
        models = sorted({model.strip() for model in row.get("gpuspec", "").split("|") if not cells.is_absent(model)})
        selector = {MODEL: models} if models and "gpu" in resources else None
        pod = Part(resources, times[1], 1, tuple(models) if selector else ())
        return TraceJob(line, row["name"], times[0], [pod], selector=selector)

    trace = table.read_jobs(file, table.body(lines, header), job_of)
    if "creationtime" not in header.keys:
        trace.notes.append(f"{file}: it has no creation_time, so all pods are submitted at 0")
    if "deletiontime" not in header.keys:
        trace.notes.append(f"{file}: it has no deletion_time, so no pod ends")
    return trace


def _times(row: table.Row) -> tuple[Number, Number | None] | str:
    """When it was submitted and how long it ran, or the cause why the row is skipped."""
    created = cells.number(row.get("creationtime", "0"), "creation_time")
    if created is None or created < 0:
        return "no_submit_time"
    if "deletiontime" not in row:
        return created, None
    started = cells.number(row["scheduledtime"], "scheduled_time") if "scheduledtime" in row else created
    deleted = cells.number(row["deletiontime"], "deletion_time")
    if started is None:
        return "never_ran"
    if deleted is None:
        return "not_ended"
    return (created, deleted - started) if deleted > started else "no_run_time"
