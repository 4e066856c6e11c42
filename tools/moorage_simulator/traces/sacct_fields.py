"""The values of one row of `sacct`. Each reader raises `ValueError` with the field, the value and the cause."""

import re
from collections.abc import Mapping
from functools import lru_cache

from moorage_schemas.values import Number, shown
from moorage_simulator.traces import cells
from moorage_simulator.traces.table import Row

# 12, the array task 12_3, the waiting tasks 12_[4-9%2], the component 12+1; and a step of any, like 12_3.batch
JOB_ID = re.compile(r"(?P<job>[0-9]+(?:_[0-9]+|_\[[^\]]*\]?)?)(?P<component>\+[0-9]+)?(?P<step>\..+)?")

_NO_LIMIT = frozenset({"unlimited", "partition_limit", "invalid", "infinite"})
_SPAN = re.compile(r"(?:(?:([0-9]{1,6})-)?([0-9]{1,9}):)?([0-9]{1,2}):([0-9]{2})(?:\.[0-9]+)?")
_SIZE = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,9})?)([KMGTP]?)", re.IGNORECASE)
_MEMORY_PER_CPU = 2**31  # a flag in the megabytes, which some versions print as part of the number


def first_of(row: Row, *keys: str) -> str:
    return next((row[key] for key in keys if row.get(key)), "")


def span(row: Row, field: str, raw_unit: int) -> Number | None:
    """The seconds of a field like Elapsed, or of its raw form."""
    text, raw = row.get(field.lower(), ""), row.get(f"{field.lower()}raw", "")
    if raw and raw.lower() not in _NO_LIMIT:
        return cells.amount(raw, f"{field}Raw") * raw_unit
    if cells.is_absent(text) or text.lower() in _NO_LIMIT:
        return None
    if not (found := _SPAN.fullmatch(text)):
        raise ValueError(f"{field} is {shown(text)}, and should be like 01:30:00 or 1-12:00:00")
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def size_of(row: Row) -> tuple[dict[str, Number], int | None]:
    """The resources and the nodes of the whole job: what it was allocated, else what it asked for."""
    allocated, requested = _tres(row.get("alloctres", ""), "AllocTRES"), _tres(row.get("reqtres", ""), "ReqTRES")
    tres = {**requested, **allocated}
    nodes = allocated.get("node") or _count(row, "AllocNodes", "NNodes", "ReqNodes") or tres.get("node")
    cpus = allocated.get("cpu") or _count(row, "AllocCPUS", "NCPUS", "ReqCPUS") or tres.get("cpu", 0)
    resources: dict[str, Number] = {
        "cpu": cpus,
        "memory": tres.get("mem") or _requested_memory(row.get("reqmem", ""), cpus, nodes or 1),
        "gpu": _gpus(allocated) or _gpus(requested) or _gres_gpus(row, nodes or 1),
    }
    return {name: amount for name, amount in resources.items() if amount}, nodes or None


def gpu_types(row: Row) -> tuple[str, ...]:
    """The type that it asked for or, if the file does not say what it asked for, got. None if it mixed several."""
    field = "ReqTRES" if row.get("reqtres") else "AllocTRES"
    tres = _tres(row.get(field.lower(), ""), field)
    types = tuple(name.removeprefix("gres/gpu:") for name in tres if name.startswith("gres/gpu:") and tres[name])
    return types if len(types) == 1 else ()


def _size(text: str, field: str, unit: int = 1) -> int:
    """Slurm shortens counts too: 2048 nodes are 2K."""
    if not (found := _SIZE.fullmatch(text)):
        raise ValueError(f"{field} has {shown(text)}, which is not a size like 8 or 62.50G")
    return round(float(found[1]) * (1 << 10 * ("KMGTP".index(found[2].upper()) + 1) if found[2] else unit))


def _count(row: Row, *fields: str) -> int:
    texts = ((row.get(field.lower(), ""), field) for field in fields)
    return next(filter(None, (_size(text, field) for text, field in texts if not cells.is_absent(text))), 0)


@lru_cache(maxsize=4096)
def _tres(text: str, field: str) -> Mapping[str, int]:
    amounts = {}
    for entry in () if cells.is_absent(text) else text.split(","):
        name, equals, value = entry.strip().partition("=")
        if not equals:
            raise ValueError(f"{field} is {shown(text)}, and should be like cpu=8,gres/gpu=2,mem=64G,node=1")
        name = name.lower()
        if name in ("cpu", "mem", "node", "gres/gpu") or name.startswith("gres/gpu:"):
            amounts[name] = _size(value, field, 2**20 if name == "mem" else 1)
    return amounts


def _gpus(tres: Mapping[str, int]) -> int:
    """The untyped count includes the typed ones, where a site tracks both."""
    return tres.get("gres/gpu") or sum(count for name, count in tres.items() if name.startswith("gres/gpu:"))


def _gres_gpus(row: Row, nodes: int) -> int:
    """Older versions have AllocGRES, for the whole job, and ReqGRES, for each node."""
    for key, times in (("allocgres", 1), ("reqgres", nodes)):
        entries = [entry.split(":") for entry in row.get(key, "").lower().split(",")]
        if gpus := sum(int(entry[-1]) if entry[-1].isdecimal() else 1 for entry in entries if entry[0] == "gpu"):
            return gpus * times
    return 0


def _requested_memory(text: str, cpus: int, nodes: int) -> int:
    """With n it is for each node, with c for each CPU, and else for the whole job."""
    if cells.is_absent(text) or text.endswith("?"):
        return 0
    times = {"n": nodes, "c": cpus}.get(text[-1].lower())
    amount = _size(text if times is None else text[:-1], "ReqMem", 2**20)
    if amount >= _MEMORY_PER_CPU << 20:
        return (amount - (_MEMORY_PER_CPU << 20)) * cpus
    return amount if times is None else amount * times
