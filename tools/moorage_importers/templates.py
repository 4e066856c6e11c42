"""What the jobs of Kueue and of Volcano have in common: pod templates and priority classes."""

from dataclasses import dataclass
from typing import Any

from moorage_importers.fields import Fields
from moorage_importers.objects import Objects, name_of, namespace_of
from moorage_importers.result import Result, as_written, given
from moorage_schemas.pods import Constraints, constraints_of, requests_of


@dataclass
class Template:
    fields: Fields
    requests: dict[str, int]
    constraints: Constraints
    run: dict[str, Any]
    grace: int | None
    priority_class: str

    def as_group(self, count: int, min_count: int) -> dict[str, Any]:
        return given(
            {
                "resources": as_written(self.requests),
                "count": count,
                "min_count": min_count if min_count != count else None,
                "selector": self.constraints.selector,
                "tolerations": self.constraints.tolerations,
                "run": self.run,
            }
        )


def read_template(job: Fields, owner: Fields, result: Result) -> Template:
    """It is passed on whole in `run`, so nothing of it is lost but what bears on its place."""
    template = owner.part("template")
    spec = template.part("spec")
    template.skip(*template.data)
    spec.skip(*spec.data)
    containers = spec.parts("containers")
    if not containers:
        spec.refuse("it has none", "containers")
    for container in containers:
        container.skip(*container.data)
    try:
        requests, constraints = requests_of(spec.data), constraints_of(spec.data)
    except ValueError as error:
        template.refuse(str(error), "spec")
    except (AttributeError, KeyError, TypeError):
        template.refuse("its resources, affinity or tolerations are not laid out as a pod's are", "spec")
    for what in constraints.unhonoured:
        result.note(owner, f"{what} has no equivalent")
    if "preferredDuringScheduling" in str(spec.raw("affinity")):
        result.note(owner, "preferred affinity has no equivalent")
    if constraints.tolerates_all:
        result.note(owner, "a toleration without a key has no equivalent; name each taint")
    command = containers[0].texts("command") if len(containers) == 1 else []
    run = given({"command": command and command + containers[0].texts("args"), "template": template.data})
    if namespace_of(job) != "default":  # Its Secrets and claims are there.
        run["namespace"] = namespace_of(job)
    grace = spec.whole("terminationGracePeriodSeconds")
    return Template(template, requests, constraints, run, grace, spec.text("priorityClassName"))


def job_name(job: Fields) -> str:
    return name_of(job) if namespace_of(job) == "default" else f"{namespace_of(job)}/{name_of(job)}"


class Priorities:
    def __init__(self, objects: Objects, result: Result, group: str, kind: str) -> None:
        self._result, self._kind = result, kind
        self._values: dict[str, int] = {}
        for name, one in objects.named(group, kind).items():
            self._values[name] = value = one.whole("value") or 0
            if one.flag("globalDefault"):
                self._values[""] = value
            one.skip("description")
            if one.text("preemptionPolicy") == "Never":
                result.note(one, "preemptionPolicy has no equivalent; a queue's preempt and reclaim decide that")
            result.note(one, f"a class is only a number here; give other jobs the priority {value}")

    def of(self, job: Fields, name: str) -> int | None:
        if name and name not in self._values:
            self._result.note(job, f"the {self._kind} {name} is not in these files, so its priority is 0")
        return self._values.get(name)
