"""Facts about one job, as the engine would record them. Task N takes one GPU of the node nN."""

from moorage_engine import facts

_GPU = {"gpu": 1000}
_JOB = {"reason": "any", "job": "j", "uid": 1}
_ATTEMPT = {**_JOB, "attempt": 1}
_GROUPS = {"main": facts.GroupSpec(_GPU, "{}")}
_FIGURES = facts.Figures("default", 0, {}, {}, {}, False, 0)


def submitted(count=1, run="{}"):
    group = facts.Group("main", _GPU, count, {}, [], run, 1)
    return facts.JobSubmitted(
        job="j", uid=1, queue="default", priority=0, held=False, grace=30_000, retries=0, groups=[group], labels="{}"
    )


def _starts(ids):
    return [facts.TaskStart(task, "main", task, f"n{task}") for task in ids]


def _stops(ids):
    return [facts.TaskStop(task, f"n{task}") for task in ids]


def admit(*ids):
    return facts.Admit(
        **_ATTEMPT, queue="default", start=_starts(ids), counts={}, groups=_GROUPS, leader="n1", port=1, grace=30_000
    )


def grow(*ids):
    return facts.Resize(**_ATTEMPT, counts={}, grace=30_000, start=_starts(ids), groups=_GROUPS)


def shrink(*ids, grace=30_000):
    return facts.Resize(**_ATTEMPT, counts={}, grace=grace, stop=_stops(ids))


def preempt(*ids, grace=30_000):
    return facts.Preempt(
        **_ATTEMPT, stop=_stops(ids), grace=grace, for_="other", for_uid=2, figures=_FIGURES, for_figures=_FIGURES
    )


def stop(*ids, grace=30_000):
    return facts.Stop(**_ATTEMPT, stop=_stops(ids), grace=grace, requeue=True)


def finish():
    return facts.Finish(**_JOB, outcome="succeeded")
