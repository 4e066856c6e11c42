"""Jobs. Volcano goes on placing the pods above `minAvailable`, so a job that has some is elastic."""

from moorage_importers.fields import Fields
from moorage_importers.result import Result
from moorage_importers.templates import Priorities, job_name, read_template

_MAX_RETRY = 3


def import_job(job: Fields, priorities: Priorities, result: Result) -> None:
    spec = job.part("spec")
    spec.skip("schedulerName")
    tasks = {task.text("name", f"default{number}"): task for number, task in enumerate(spec.parts("tasks"))}
    if len(tasks) < len(spec.parts("tasks")):
        spec.refuse("two have one name", "tasks")
    for name, task in list(tasks.items()):
        if not task.whole("replicas"):
            result.note(job, f"the task {name} has no replicas, and is left out")
            tasks.pop(name).skip(*task.data)
    if not tasks:
        spec.refuse("it has none with replicas", "tasks")
    counts = [task.whole("replicas") or 0 for task in tasks.values()]
    minimums = _minimums(job, list(tasks.values()), counts, result)
    templates = [read_template(job, task, result) for task in tasks.values()]
    if any(template.constraints.node for template in templates):
        result.note(job, "a task's own node has no equivalent")
    result.job(
        job,
        job=job_name(job),
        queue=spec.text("queue", "default"),
        priority=priorities.of(job, spec.text("priorityClassName")),
        elastic=minimums != counts or None,
        grace=max((it.grace for it in templates if it.grace is not None), default=None),
        retries=spec.whole("maxRetry") or _MAX_RETRY,
        groups=[
            {"name": name} | template.as_group(count, minimum)
            for name, template, count, minimum in zip(tasks, templates, counts, minimums, strict=True)
        ],
    )


def _minimums(job: Fields, tasks: list[Fields], counts: list[int], result: Result) -> list[int]:
    """Volcano heeds those of the tasks only if the job's is at least their sum."""
    given = [task.whole("minAvailable") for task in tasks]
    own = [count if minimum is None else minimum for minimum, count in zip(given, counts, strict=True)]
    wanted = job.part("spec").whole("minAvailable") or sum(own)
    if wanted > sum(counts):
        job.part("spec").refuse(f"{wanted} is more than its {sum(counts)} replicas", "minAvailable")
    minimums = [max(minimum, 1) for minimum in own] if wanted >= sum(own) else [1] * len(tasks)
    for position, count in enumerate(counts):
        minimums[position] += min(max(wanted - sum(minimums), 0), max(count - minimums[position], 0))
    if len(tasks) > 1 and minimums != own:
        result.note(job, f"each task has a minimum of its own here: {', '.join(map(str, minimums))}")
    return minimums
