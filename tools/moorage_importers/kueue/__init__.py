"""Kueue's objects, in v1beta1 and v1beta2."""

from moorage_importers.kueue.flavors import Flavors
from moorage_importers.kueue.jobs import Jobs
from moorage_importers.kueue.queues import import_queues
from moorage_importers.objects import Objects
from moorage_importers.result import Result
from moorage_importers.templates import Priorities

_GROUP = "kueue.x-k8s.io"


def import_kueue(objects: Objects, of_pods: Priorities, result: Result) -> None:
    queues, cohorts = objects.named(_GROUP, "ClusterQueue"), objects.named(_GROUP, "Cohort")
    flavors = Flavors(objects.named(_GROUP, "ResourceFlavor"), [*queues.values(), *cohorts.values()], result)
    import_queues(queues, cohorts, flavors, result)
    for number, topology in enumerate(objects.take(_GROUP, "Topology")):
        levels = [level.text("nodeLabel") for level in topology.part("spec").parts("levels")]
        if number:
            result.note(topology, "a cluster has one list of levels, so only the first Topology is imported")
        else:
            result.policy(topology, topology_levels=levels)
    jobs = Jobs(queues, objects.take(_GROUP, "LocalQueue"), flavors, result)
    of_workloads = Priorities(objects, result, _GROUP, "WorkloadPriorityClass")
    for job in objects.take("batch", "Job"):
        jobs.add(job, of_workloads, of_pods)
