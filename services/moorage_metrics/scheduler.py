"""The scheduler's metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from moorage_metrics.registries import SHORT_SECONDS, counters_by
from moorage_schemas.decisions import DECISIONS
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import INPUTS

REGISTRY = CollectorRegistry()

_STOP_REASONS = (
    *(Reason.HIGHER_PRIORITY, Reason.RECLAIM, Reason.REBALANCE, Reason.REQUIRED_NODE, Reason.CANCELLED),
    *(
        Reason.TIME_LIMIT,
        Reason.TASK_FAILED,
        Reason.TASK_STOPPED,
        Reason.NODE_LOST,
        Reason.NODE_DRAINED,
        Reason.START_TIMEOUT,
    ),
)
_WAIT_SECONDS = (1, 10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 86_400, 3 * 86_400, 7 * 86_400)


def _gauge(name: str, help: str, *labels: str) -> Gauge:
    return Gauge(f"moorage_scheduler_{name}", help, labels, registry=REGISTRY)


def _counter(name: str, help: str) -> Counter:
    return Counter(f"moorage_scheduler_{name}", help, registry=REGISTRY)


def _histogram(name: str, help: str, buckets: tuple[float, ...] = SHORT_SECONDS) -> Histogram:
    return Histogram(f"moorage_scheduler_{name}", help, buckets=buckets, registry=REGISTRY)


LEADING = _gauge("leading", "1 while it leads, 0 while it stands by.")
WAITING_FOR_LOG = _gauge("waiting_for_log", "1 while it cannot reach the log.")
STEP = _gauge("step", "The last step that it has committed or, as a standby, read.")
POLLED = _gauge("polled_timestamp_seconds", "When its step loop last looked for inputs.")
PAUSED = _gauge("deciding_paused", "1 while an error in the engine has paused deciding.")
UNREAD = _gauge("unread_inputs", "Records of an input topic that the leader has yet to take.", "topic")

TERMS = _counter("terms", "How often it has begun to lead.")
ENGINE_ERRORS = _counter("engine_errors", "Errors in the engine.")

DECIDING = _histogram("step_seconds", "Parsing a step's inputs and deciding it.")
COMMITTING = _histogram("commit_seconds", "Committing a step to the log.")
WAITS = _histogram("wait_seconds", "From a job's submission to its first admission.", _WAIT_SECONDS)

TAKEN = counters_by(REGISTRY, "moorage_scheduler_inputs", "Input records taken.", "topic", INPUTS)
DECIDED = counters_by(REGISTRY, "moorage_scheduler_decisions", "Decisions committed.", "type", DECISIONS)
STOPS = counters_by(REGISTRY, "moorage_scheduler_stops", "Jobs evicted or stopped.", "reason", _STOP_REASONS)
FINISHES = counters_by(
    REGISTRY,
    "moorage_scheduler_finishes",
    "Jobs finished.",
    "outcome",
    ("succeeded", "failed", "cancelled", "timed_out"),
)
SNAPSHOTS = counters_by(REGISTRY, "moorage_scheduler_snapshots", "Snapshots tried.", "outcome", ("stored", "failed"))
