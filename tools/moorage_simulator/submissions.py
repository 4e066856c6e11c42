"""The jobs of traces as submissions, cut into tasks for the nodes of the simulation."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from moorage_engine import facts
from moorage_schemas import limits
from moorage_schemas.values import Number, held, written
from moorage_simulator.traces import Part, TraceJob, flavor_of

Event = dict[str, Any]


class Submissions:
    def __init__(self, nodes: Iterable[facts.NodeSet], elastic: bool) -> None:
        by_name = {node.node: node for node in nodes}.values()
        self._sizes = Counter((node.flavor, tuple(sorted(node.resources.items()))) for node in by_name)
        self._flavors = {node.flavor.lower(): node.flavor for node in by_name if node.flavor}
        self._labels = {label for node in by_name for label in node.labels}
        # Nodes without CPU or memory leave those out of the question. Nodes without GPUs have none.
        self._counted = {"gpu"} | {name for _, size in self._sizes for name, amount in size if amount}
        self._elastic = elastic
        self._groups: dict[Hashable, list[Event]] = {}
        self._names: Counter[str] = Counter()
        self._seen: set[Hashable] = set()
        self._left_out: Counter[str] = Counter()
        self.duplicates = 0

    def of(self, jobs: Iterable[TraceJob]) -> Iterator[tuple[int, Event]]:
        """Each with its line."""
        for job in jobs:
            if job.identity in self._seen:
                self.duplicates += 1
                continue
            if job.identity:
                self._seen.add(job.identity)
            yield job.line, self._submission(job)

    def notes(self) -> list[str]:
        return [
            f"no node has {what}, so it is left out of the jobs of traces that ask for it: {jobs:,}"
            for what, jobs in sorted(self._left_out.items())
        ]

    def _submission(self, job: TraceJob) -> Event:
        self._names[job.name] += 1
        nth = self._names[job.name]
        event: Event = {"type": "job.submitted", "time": job.submitted, "job": job.name}
        if nth > 1:
            event["job"] += f"#{nth}"
        for key, value in (("queue", job.queue), ("user", job.user), ("time_limit", job.time_limit)):
            if value:
                event[key] = value
        groups = self._groups_of(job)
        if self._elastic and any("min_count" in group for group in groups):
            event["elastic"] = True
            event.pop("time_limit", None)  # It was meant for the full size.
        if len(groups) == 1:
            return event | groups[0]
        return event | {"groups": [{"name": f"part{number}"} | group for number, group in enumerate(groups)]}

    def _groups_of(self, job: TraceJob) -> list[Event]:
        groups: list[Event] = []
        left_out: set[str] = set()
        # A selector has no order of preference, and so leaves packing the whole choice.
        selector = {label: values for label, values in (job.selector or {}).items() if label in self._labels}
        for part in job.parts:
            # A job that asks for nothing else keeps what the nodes lack, or it would run without any room.
            kept = {name: amount for name, amount in part.resources.items() if name in self._counted} or part.resources
            left_out |= part.resources.keys() - kept.keys()
            run = {"duration": part.duration, "checkpoint": True} if job.checkpoint else {"duration": part.duration}
            flavors = () if selector else self._flavors_among(part.models)
            if part.models and not selector and not flavors:
                left_out.update(self._lacking_models(job, part))
            key = (part.tasks, flavors, *kept.items())
            if key not in self._groups:
                self._groups[key] = self._cut(part._replace(resources=kept), flavors)
            wishes = {"selector": selector} if selector else {"flavors": flavors} if flavors else {}
            groups += [group | wishes | {"run": run} for group in self._groups[key]]
        if left_out:
            self._left_out.update(left_out)
        return groups

    def _flavors_among(self, models: Iterable[str]) -> tuple[str, ...]:
        """In the nodes' own letter case."""
        return tuple(dict.fromkeys(filter(None, (self._flavors.get(flavor_of(model).lower()) for model in models))))

    def _lacking_models(self, job: TraceJob, part: Part) -> list[str]:
        if job.selector and not self._flavors:
            return [f'the label "{label}"' for label in job.selector]
        return [f'the flavor "{model}"' for model in part.models]

    def _cut(self, part: Part, flavors: tuple[str, ...]) -> list[Event]:
        if 0 < part.resources.get("gpu", 0) < 1:
            return [{"resources": part.resources, "count": 1}]
        gpus = int(part.resources.get("gpu", 0))
        if self._elastic and gpus > 1:
            return [{"resources": _share(part.resources, gpus), "count": gpus, "min_count": 1}]
        tasks = part.tasks or self._fewest_tasks(part.resources, flavors)
        each, more = divmod(gpus, tasks)
        others = _share({name: amount for name, amount in part.resources.items() if name != "gpu"}, tasks)
        return [
            {"resources": others | ({"gpu": devices} if devices else {}), "count": count}
            for devices, count in ((each + 1, more), (each, tasks - more))
            if count
        ]

    def _fewest_tasks(self, resources: dict[str, Number], flavors: tuple[str, ...]) -> int:
        """Equal tasks of whole GPUs, else of whole CPUs. A job that fits in no way stays one task."""
        units = int(resources.get("gpu") or resources.get("cpu", 1))
        choices = (tasks for tasks in range(1, min(units, limits.TASKS_PER_JOB) + 1) if not units % tasks)
        return next((tasks for tasks in choices if self._room_for(_share(resources, tasks), flavors) >= tasks), 1)

    def _room_for(self, task: dict[str, Number], flavors: tuple[str, ...]) -> int:
        """On one flavor, which the tasks of a group share."""
        room: Counter[str | None] = Counter()
        for (flavor, size), nodes in self._sizes.items():
            if not flavors or flavor in flavors:
                room[flavor] += nodes * min(dict(size).get(name, 0) // held(amount) for name, amount in task.items())
        return max(room.values(), default=0)


def _share(resources: dict[str, Number], tasks: int) -> dict[str, Number]:
    """Rounded down, so that the tasks together fit wherever the whole does."""
    shares = {name: max(held(amount) // tasks, 1) for name, amount in resources.items()}
    return {name: max(share // 1000, 1) if name == "memory" else written(share) for name, share in shares.items()}
