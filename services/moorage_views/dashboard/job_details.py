"""What a job's page has beside the explanation: how the job was submitted, and its tasks."""

from contextlib import aclosing
from itertools import islice
from typing import Any

import orjson

from moorage_engine.accounting import NEVER
from moorage_schemas import limits
from moorage_schemas.values import written
from moorage_views.answers import Answers
from moorage_views.dashboard.tasks import phase_of
from moorage_views.errors import NotFound
from moorage_views.hardware import part_of
from moorage_views.listings import Row, placement_of

# Not `run`, which can hold secrets.
_OF_A_GROUP = "name", "resources", "count", "min_count", "selector", "tolerations", "flavors"
_OF_A_JOB = "time_limit", "elastic", "preemptible", "required_node", "retries", "topology"


async def job_details(answers: Answers, uid: int, submitted: int, at: str | None) -> Row:
    """`submitted` is the step of its submission, which spares a second search for it."""
    submission = await _submission(answers, uid, submitted)
    details = {name: submission.get(name) for name in _OF_A_JOB} | {
        "labels": orjson.loads(submission["labels"]),
        "groups": [{name: group.get(name) for name in _OF_A_GROUP} for group in submission["groups"]],
    }
    state = (await answers.view(at)).state
    job = state.jobs.get(submission["job"])
    if job is None or job.uid != uid:
        return details | {"tasks": [], "task_count": 0, "counts": None, "placement": None}
    tasks = job.attempt.tasks.values() if job.attempt else {}.values()
    return details | {
        "time_limit": None if job.time_limit == NEVER else written(job.time_limit),
        "counts": job.shape.counts,
        "placement": placement_of(state, job) if job.attempt else None,
        "task_count": len(tasks),
        "tasks": [
            {"id": task.id, "group": task.group.name, "rank": task.rank, "state": phase_of(task)}
            | {"node": task.node.name, "devices": task.devices or [], "part": written(part_of(task))}
            | {"bad_devices": sorted(task.node.bad_devices.intersection(task.devices or ()))}
            for task in islice(tasks, limits.DASHBOARD_PAGE)
        ],
    }


async def _submission(answers: Answers, uid: int, number: int) -> dict[str, Any]:
    async with aclosing(answers.timeline.steps(number, number)) as steps:
        async for step in steps:
            for fact in step.facts:
                if fact["type"] == "job.submitted" and fact["uid"] == uid:
                    return fact
    raise NotFound(f"step {number} has no submission with uid {uid}")
