"""ClusterQueues and Cohorts."""

from collections import Counter
from typing import Any

from moorage_importers.fields import Fields
from moorage_importers.kueue.flavors import Flavors
from moorage_importers.kueue.quotas import Owned, owned_by, settings_of
from moorage_importers.result import Result
from moorage_schemas import limits

_RECLAIM = {"Never": "never", "LowerPriority": "lower_priority", "Any": "any"}
_PREEMPT = {"Never": "never", "LowerPriority": "lower_priority", "LowerOrNewerEqualPriority": "lower_priority"}
_ORDER = {"BestEffortFIFO": "greedy", "StrictFIFO": "fifo"}
_FUNGIBILITY = {"whenCanBorrow": ("MayStopSearch", "Borrow"), "whenCanPreempt": ("TryNextFlavor",)}


def import_queues(queues: dict[str, Fields], cohorts: dict[str, Fields], flavors: Flavors, result: Result) -> None:
    cohorts = dict(cohorts)
    for member in [*queues.values(), *cohorts.values()]:
        if (name := _cohort_of(member)) and name not in cohorts:  # Naming a cohort makes one.
            cohorts[name] = Fields({}, member.place, f"Cohort {name}")
    own = {one: owned_by(one) for one in [*queues.values(), *cohorts.values()]}
    for queue in queues.values():
        if _is_stopped(queue, result):
            own[queue] = Owned(Counter(), {}, {})
    # A cohort's quota is a pool beside those of its members.
    whole = {one: owned._replace(nominal=owned.nominal.copy()) for one, owned in own.items()}
    for member, owned in own.items():
        above = cohorts.get(_cohort_of(member))
        for _ in range(limits.QUEUE_DEPTH):
            if above:
                whole[above].nominal.update(owned.nominal)
                above = cohorts.get(_cohort_of(above))

    def name_for(cohort: str) -> str:
        return f"cohort/{cohort}" if cohort in queues or cohort == "default" else cohort

    def add(one: Fields, name: str, **more: Any) -> None:
        parent = _cohort_of(one)
        amounts = settings_of(one, whole[one], bool(parent), flavors, result)
        result.queue(one, name, name_for(parent) if parent else None, **amounts, weight=_weight(one, result), **more)

    for name, cohort in cohorts.items():
        add(cohort, name_for(name))
    for name, queue in queues.items():
        add(queue, name, **_policies(queue, result))
        _name_what_differs(queue, flavors, result)


def _cohort_of(member: Fields) -> str:
    spec = member.part("spec")
    return spec.text("cohortName") or spec.text("cohort") or spec.text("parentName") or spec.text("parent")


def _is_stopped(queue: Fields, result: Result) -> bool:
    is_stopped = queue.part("spec").choice("stopPolicy", {"None": False, "Hold": True, "HoldAndDrain": True})
    if is_stopped:
        result.note(queue, "stopPolicy becomes a limit of 0, which admits nothing, but evicts nothing either")
    return is_stopped


def _weight(one: Fields, result: Result) -> float | None:
    weight = one.part("spec").part("fairSharing").quantity("weight")
    if weight == 0:
        result.note(one, "a weight of 0 becomes the least there is, 0.001")
    return None if weight is None else max(weight, 1) / 1000


def _policies(queue: Fields, result: Result) -> dict[str, str]:
    spec = queue.part("spec")
    preemption = spec.part("preemption")
    if preemption.text("withinClusterQueue") == "LowerOrNewerEqualPriority":
        result.note(queue, "LowerOrNewerEqualPriority becomes lower_priority, which spares equals")
    if preemption.part("borrowWithinCohort").text("policy", "Never") != "Never":
        result.note(queue, "borrowWithinCohort has no equivalent; a job that borrows evicts in no other queue")
    return {
        "order": spec.choice("queueingStrategy", _ORDER),
        "preempt": preemption.choice("withinClusterQueue", _PREEMPT),
        "reclaim": preemption.choice("reclaimWithinCohort", _RECLAIM),
    }


def _name_what_differs(queue: Fields, flavors: Flavors, result: Result) -> None:
    spec = queue.part("spec")
    if (selector := spec.raw("namespaceSelector")) is None:
        result.note(queue, "without a namespaceSelector it admits nothing in Kueue; here it takes anybody's jobs")
    elif selector:
        result.note(queue, "namespaceSelector has no equivalent; it takes anybody's jobs until you give it users")
    for key, defaults in _FUNGIBILITY.items():
        if spec.part("flavorFungibility").text(key, defaults[0]) not in defaults:
            result.note(queue, f"flavorFungibility.{key} has no equivalent")
    for group in spec.parts("resourceGroups"):
        if "pods" in group.texts("coveredResources"):
            result.note(queue, "a quota of pods has no equivalent")
    if free := [resource for resource in ("cpu", "memory", "gpu") if resource not in flavors.of_resource]:
        result.note(queue, f"Kueue refuses it what no quota covers; here it may use any {' and '.join(free)}")
