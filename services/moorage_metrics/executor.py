"""An executor's metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from moorage_metrics.registries import SHORT_SECONDS, counters_by

REGISTRY = CollectorRegistry()

SERVING = Gauge("moorage_executor_serving", "1 while its node is in the cluster and obeys.", registry=REGISTRY)
WAITING_FOR_LOG = Gauge("moorage_executor_waiting_for_log", "1 while it cannot reach the log.", registry=REGISTRY)
TASKS = Gauge("moorage_executor_tasks", "Tasks that are alive.", registry=REGISTRY)

LAPSES = Counter("moorage_executor_lease_lapses", "How often its node's lease has lapsed.", registry=REGISTRY)
STARTED = Counter("moorage_executor_tasks_started", "Tasks started.", registry=REGISTRY)
ENDED = counters_by(
    REGISTRY, "moorage_executor_tasks_ended", "Tasks ended.", "outcome", ("succeeded", "failed", "stopped")
)

LAUNCHING = Histogram(
    "moorage_executor_launch_seconds",
    "Recording and starting the tasks that came due together.",
    buckets=SHORT_SECONDS,
    registry=REGISTRY,
)
