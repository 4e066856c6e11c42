"""Gauges whose labels come from the cluster, and so need a bound."""

from collections.abc import Iterable

from prometheus_client import Metric

REST = "(other)"

Samples = dict[str, list[tuple[dict[str, str], float]]]


class Bounded:
    """The first so many names keep their own label, and all others share one."""

    def __init__(self, names: Iterable[str], most: int) -> None:
        self.kept = dict.fromkeys(list(names)[:most])

    def __getitem__(self, name: str) -> str:
        return name if name in self.kept else REST


class Sums:
    """Samples with equal labels are added up. It is plain data, so that it can come from another process."""

    def __init__(self) -> None:
        self._samples: dict[str, dict[tuple[tuple[str, str], ...], float]] = {}

    def add(self, name: str, value: float, **labels: str) -> None:
        sums, key = self._samples.setdefault(name, {}), tuple(labels.items())
        sums[key] = sums.get(key, 0) + value

    def plain(self) -> Samples:
        return {name: [(dict(labels), value) for labels, value in sums.items()] for name, sums in self._samples.items()}


def gauges(samples: Samples, helps: dict[str, str]) -> list[Metric]:
    families = []
    for name, series in samples.items():
        families.append(family := Metric(name, helps[name], "gauge"))
        for labels, value in series:
            family.add_sample(name, labels, value)
    return families
