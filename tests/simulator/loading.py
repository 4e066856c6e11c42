"""Loading invented traces inside a test's own process."""

import json

from moorage_engine import facts
from moorage_simulator.cluster import Nodes
from moorage_simulator.workload import Options, load_workload

LARGE_NODES = [Nodes(16, {"cpu": 64, "memory": 2**40, "gpu": 8})]


def load(folder, *texts, nodes=LARGE_NODES, **options):
    """The files are named trace0, trace1 and so on."""
    paths = [folder / f"trace{number}" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, newline="", errors="surrogateescape")
    return load_workload(map(str, paths), Options(nodes=nodes, **options))


def of_kind(workload, kind):
    return [item for _, item, _ in workload.inputs if isinstance(item, kind)]


def jobs_in(workload):
    return {job.job: job for job in of_kind(workload, facts.JobSubmitted)}


def tasks_of(job):
    """The count and the resources of each group, in their own units."""
    return [(group.count, {name: amount / 1000 for name, amount in group.resources.items()}) for group in job.groups]


def duration_of(job):
    return json.loads(job.groups[0].run)["duration"]
