"""What the services' registries share."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, disable_created_metrics

SHORT_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

disable_created_metrics()  # type: ignore[no-untyped-call]  # They would double the series, and nothing reads them.


def counters_by(
    registry: CollectorRegistry, name: str, help: str, label: str, values: Iterable[str]
) -> dict[str, Counter]:
    """One for each value. All exist from the start, since `increase` misses the first event of a new series."""
    family = Counter(name, help, [label], registry=registry)
    return {value: family.labels(value) for value in values}
