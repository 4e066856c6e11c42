"""The decisions from a `seq` on."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import orjson

from moorage.client.errors import HistoryCut
from moorage.client.reading import first_record, read_on, read_range
from moorage_log.interface import Log, OutOfRange, Record
from moorage_schemas.topics import Topic

_NEAR_ENOUGH = 512  # offsets; reading past that many costs less than another probe


async def decision_records(
    log: Log, from_seq: int | None, job: str | None, follow: bool
) -> AsyncGenerator[list[bytes], None]:
    start, end = await log.start(Topic.DECISIONS), await log.end(Topic.DECISIONS)
    offset = start if from_seq is None else await offset_before(log, from_seq, start, end)
    batches = read_on(log, Topic.DECISIONS, offset) if follow else read_range(log, Topic.DECISIONS, offset, end)
    try:
        async with aclosing(batches):
            async for records in batches:
                if from_seq is not None and records:
                    if (first := _seq(records[0])) > max(from_seq, 1):
                        raise HistoryCut(
                            f"decision {from_seq} is gone: retention has cut {log.cluster}.decisions, which now begins "
                            f"at {first}; start there, or read an exported journal"
                        )
                    if records := records[max(from_seq - first, 0) :]:
                        from_seq = None
                if wanted := [record.value for record in records if job is None or is_about(record.value, job)]:
                    yield wanted
    except OutOfRange as error:
        raise HistoryCut(str(error)) from error


def is_about(record: bytes, job: str) -> bool:
    # Looking for the name is far cheaper than parsing. A name that is not UTF-8 is no job's.
    return orjson.dumps(job.encode(errors="replace").decode()) in record and orjson.loads(record).get("job") == job


async def offset_before(log: Log, seq: int, start: int, end: int) -> int:
    """An offset at or shortly before the decision `seq`, by bisection: offsets have gaps, but rise with `seq`."""
    low, high, probe = start, end, start
    while high - low > _NEAR_ENOUGH:
        record = await first_record(log, Topic.DECISIONS, probe, high)
        if record is None or _seq(record) > seq:
            high = probe
        elif _seq(record) == seq:
            return record.offset
        else:
            low = min(record.offset + seq - _seq(record), high)  # Each decision in between takes an offset.
        probe = (low + high) // 2
    return low


def _seq(record: Record) -> int:
    return int(orjson.loads(record.value)["seq"])
