"""Batch Jobs, which reach their ClusterQueue through a LocalQueue."""

from moorage_importers.fields import Fields
from moorage_importers.kueue.flavors import Flavors, quotas_in
from moorage_importers.objects import name_of, namespace_of
from moorage_importers.result import Result
from moorage_importers.templates import Priorities, Template, job_name, read_template
from moorage_schemas.pods import KUEUE

_BACKOFF_LIMIT = 6


class Jobs:
    def __init__(self, queues: dict[str, Fields], local: list[Fields], flavors: Flavors, result: Result) -> None:
        self._queues, self._flavors, self._result = queues, flavors, result
        self._routes: dict[tuple[str, str], str] = {}
        for one in local:
            spec = one.part("spec")
            self._routes[namespace_of(one), name_of(one)] = queue = spec.text("clusterQueue")
            result.note(one, f"it is no queue here; its jobs go to {queue}")
            if spec.text("stopPolicy", "None") != "None":
                result.note(one, "stopPolicy has no equivalent")

    def add(self, job: Fields, of_workloads: Priorities, of_pods: Priorities) -> None:
        spec, metadata = job.part("spec"), job.part("metadata")
        labels, annotations = metadata.part("labels"), metadata.part("annotations")
        template, queue = read_template(job, spec, self._result), self._queue_of(job)
        count = self._count(job)
        flavors = self._bind_to_flavors(template, self._queues.get(queue))
        named = labels.text(f"{KUEUE}priority-class")
        # Kueue sets `suspend`, and the API server the others.
        spec.skip("suspend", "selector", "manualSelector", "podReplacementPolicy")
        if spec.text("completionMode") == "Indexed":
            self._result.note(job, "a task's index is in RANK, not in JOB_COMPLETION_INDEX")
        retries = spec.whole("backoffLimit")
        time_limits = [spec.whole("activeDeadlineSeconds"), labels.whole(f"{KUEUE}max-exec-time-seconds")]
        self._result.job(
            job,
            job=job_name(job),
            queue=queue,
            priority=of_workloads.of(job, named) if named else of_pods.of(job, template.priority_class),
            elastic=annotations.flag(f"{KUEUE}elastic-job"),
            flavors=flavors,
            topology=_topology(template),
            required_node=template.constraints.node,
            time_limit=min(filter(None, time_limits), default=None),
            grace=template.grace,
            retries=_BACKOFF_LIMIT if retries is None else retries,
            **template.as_group(count, annotations.whole(f"{KUEUE}job-min-parallelism") or count),
        )

    def _queue_of(self, job: Fields) -> str:
        label = job.part("metadata").part("labels").text(f"{KUEUE}queue-name")
        key = namespace_of(job), label or "default"
        if key not in self._routes:
            lack = f"the LocalQueue {'/'.join(key)} is not in these files" if label else "it names no queue"
            self._result.note(job, f"{lack}, so it goes to the queue {key[1]}")
        return self._routes.get(key, key[1])

    def _count(self, job: Fields) -> int:
        spec = job.part("spec")
        parallelism, completions = spec.whole("parallelism"), spec.whole("completions")
        count = 1 if parallelism is None else parallelism
        job.part("metadata").part("annotations").skip(f"{KUEUE}job-completions-equal-parallelism")
        if completions and completions > count:
            self._result.note(job, f"completions has no equivalent; each of its {count} tasks runs once")
        return min(count, completions or count)

    def _bind_to_flavors(self, template: Template, queue: Fields | None) -> list[str]:
        """Kueue adds the flavor's labels and tolerations to the pods. Returns the flavors that the job is to name."""
        choices: dict[str, list[str]] = {}
        for _, flavor, resource, _ in quotas_in(queue) if queue else ():
            if resource in template.requests:
                choices.setdefault(resource, []).append(flavor)
        named, constraints = [], template.constraints
        for resource, flavors in choices.items():
            if all(flavor in self._flavors.kept_for(resource) for flavor in flavors):
                named = flavors
            labels = list(map(self._flavors.labels_of, flavors))
            for label in labels[0] if named is not flavors else ():
                if all(label in others for others in labels):
                    constraints.narrow(label, list(dict.fromkeys(others[label] for others in labels)))
            tolerated = [key for flavor in flavors for key in self._flavors.tolerations_of(flavor)]
            constraints.tolerations = list(dict.fromkeys(constraints.tolerations + tolerated))
        for what in constraints.unhonoured:
            self._result.note(template.fields, f"{what} has no equivalent")
        return named


def _topology(template: Template) -> dict[str, str]:
    metadata = template.fields.part("metadata")
    metadata.skip(*metadata.data)
    annotations = metadata.part("annotations")
    annotations.skip(*(key for key in annotations.data if not key.startswith(KUEUE)))
    found = {how: annotations.text(f"{KUEUE}podset-{how}-topology") for how in ("required", "preferred")}
    return {how: level for how, level in found.items() if level}
