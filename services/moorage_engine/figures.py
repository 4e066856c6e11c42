"""The figures that a decision compared, for whoever asks why."""

from collections.abc import Iterable
from functools import lru_cache

from moorage_engine import facts
from moorage_engine.quotas import SHARE_BITS, WHOLE_SHARE, entitles, past_share, share
from moorage_engine.shapes import Shape, Size
from moorage_engine.state import Job, Queue, State
from moorage_engine.vectors import Vector, amount_in
from moorage_schemas import limits

_LARGEST_SHARE = 10**12
_LARGEST_FRACTIONAL = limits.FRACTIONAL_QUANTITY * 1000
_HALF_A_SHARE = WHOLE_SHARE // 2


def figures_of(
    state: State, job: Job, queue: Queue, size: Vector, usage: Vector, judged: Vector, shape: Shape | None = None
) -> facts.Figures:
    """`judged` is the usage that entitlement and share were worked out from. A waiting job's variant is `shape`."""
    shape = shape or job.shape
    asked = shape.asked
    return facts.Figures(
        queue.name,
        job.priority,
        _size_of(size, shape, len(asked)),
        _amounts(usage, asked),
        _quota_for(asked, queue.quota) if queue.quota else {},
        bool(queue.named) and entitles(queue, shape.least.ask, judged),
        in_millionths(share(queue, judged, state.total)),
        in_millionths(past_share(state, queue)) if state.policy.usage_half_life else None,
    )


def in_millionths(its_share: int) -> int:
    millionths = its_share * 10**6 + _HALF_A_SHARE >> SHARE_BITS
    return millionths if millionths < _LARGEST_SHARE else _LARGEST_SHARE


def of_getting(state: State, job: Job, size: Size, usage: Vector | None = None) -> facts.Figures:
    """For a job that is to get room in its own queue."""
    queue, vector = state.queues[job.queue], size.ask.vector
    usage = usage_beside(queue, job) if usage is None else usage
    return figures_of(state, job, queue, vector, usage, usage + vector, size.shape)


def usage_beside(queue: Queue, job: Job) -> Vector:
    return queue.committed - job.claimed if job.reservation else queue.committed


@lru_cache(maxsize=256)
def _size_of(size: Vector, shape: Shape, _resources: int) -> facts.Amounts:
    """A shape gains resources when a queue first names them on its flavor."""
    return _amounts(size, shape.asked)


def _amounts(vector: Vector, lanes: dict[str, int]) -> facts.Amounts:
    amounts = {}
    for name, lane in lanes.items():
        amount = amount_in(vector, lane)
        amounts[name] = amount if amount <= _LARGEST_FRACTIONAL else writable(amount)
    return amounts


def _quota_for(names: Iterable[str], quota: facts.Amounts) -> facts.Amounts:
    return {name: writable(quota[name]) for name in names if name in quota}


def writable(amount: int) -> int:
    """A JSON number holds no thousandths of a large sum, and the fact must read back as it was made."""
    if amount <= _LARGEST_FRACTIONAL:
        return amount
    return min(amount // 1000, 2**63 - 1) * 1000
