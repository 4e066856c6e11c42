"""Usage, waits and evictions over a period, by queue and by user."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from moorage_journal.history import Step
from moorage_journal.ranges import Progress
from moorage_journal.timeline import Timeline
from moorage_replay.opening import opening_steps
from moorage_replay.period import Period, steps_of, unstarted_at_the_end
from moorage_replay.report.meter import interval_for
from moorage_replay.report.usage import Usage
from moorage_schemas.values import held
from moorage_simulator.summary import Summary

Figures = dict[str, Any]


class Curves(NamedTuple):
    """Means over equal intervals, of which the last may be cut short. Amounts are in the resource's own unit."""

    interval: int
    offered: list[float]
    used: dict[str, list[float]]  # by the queues that were asked for
    used_by_others: list[float]
    waiting: list[float]


class Report(Summary):
    def __init__(self, start: int | None = None, checkpoints: bool = False) -> None:
        super().__init__(start)
        self._usage = Usage(start, checkpoints)
        self._length = 0

    def see(self, step: Step) -> None:
        super().see(step)
        self._usage.see(step)

    def close(self, end: int | None, skipped: Mapping[str, int], unstarted: Mapping[int, str]) -> Figures:
        """The summary, with hours of each resource. `resource` names the one that tables and charts show."""
        figures, usage = super().close(end, skipped, unstarted), self._usage
        self._length = usage.close(held(figures["end"]))
        resources = list(figures["utilization"])
        for key, totals in (("queues", usage.queues), ("users", usage.users)):
            for name, part in figures[key].items():
                part |= totals[name].figures(resources)
        in_use = [resource for resource in resources if usage.all.used[resource]] or resources
        resource = next((name for name in ("gpu", "cpu") if name in in_use), in_use[0] if in_use else "gpu")
        return figures | usage.all.figures(resources) | {"resource": resource}

    def curves(self, resource: str, queues: list[str]) -> Curves:
        """After `close`."""
        length, meters = self._length, self._usage.meters(resource)
        offered = [mean / 1000 for mean in self._usage.offered[resource].means(length)]
        used, others = {name: [0.0] * len(offered) for name in queues}, [0.0] * len(offered)
        for name, meter in meters.items():
            curve = used.get(name, others)
            curve[:] = [so_far + mean / 1000 for so_far, mean in zip(curve, meter.means(length), strict=True)]
        return Curves(interval_for(length), offered, used, others, self._usage.waiting.means(length))


async def report_of(timeline: Timeline, period: Period, progress: Progress | None = None) -> tuple[Report, Figures]:
    report = Report(period.start)
    if period.start is not None:
        for step in opening_steps((await timeline.history_at(period.first_step - 1)).state, period.start):
            report.see(step)
    async for step in steps_of(timeline, period.first_step, period.last_step, progress):
        report.see(step)
    return report, report.close(period.end, {}, await unstarted_at_the_end(timeline, period, report))
