"""Which of Kueue's flavors become flavors here, where a node has only one, and a resource can be counted without."""

from collections.abc import Iterable, Iterator

from moorage_importers.fields import Fields
from moorage_importers.result import Result
from moorage_schemas.pods import resource_name


def quotas_in(owner: Fields) -> Iterator[tuple[int, str, str, Fields]]:
    """Of a ClusterQueue or a Cohort: the number of the resource group, the flavor, the resource and its quota."""
    for number, group in enumerate(owner.part("spec").parts("resourceGroups")):
        group.skip("coveredResources")
        for flavor in group.parts("flavors"):
            for quota in flavor.parts("resources"):
                if quota.text("name") != "pods":
                    yield number, flavor.text("name"), resource_name(quota.text("name")), quota


class Flavors:
    def __init__(self, defined: dict[str, Fields], owners: list[Fields], result: Result) -> None:
        self._defined = defined
        self.of_resource: dict[str, dict[str, None]] = {}
        for owner in owners:
            for _, flavor, resource, _ in quotas_in(owner):
                self.of_resource.setdefault(resource, {})[flavor] = None
        self._kept = {resource: self._distinct(flavors) for resource, flavors in self.of_resource.items()}
        for owner in owners:
            self._keep_one_group(owner, result)
        for name, one in defined.items():
            self._explain(name, one, result)

    def kept_for(self, resource: str) -> list[str]:
        return self._kept.get(resource, [])

    def labels_of(self, flavor: str) -> dict[str, str]:
        if flavor not in self._defined:
            return {}
        labels = self._defined[flavor].part("spec").part("nodeLabels")
        return {label: labels.text(label) for label in labels.data}

    def tolerations_of(self, flavor: str) -> list[str]:
        found = self._defined[flavor].part("spec").parts("tolerations") if flavor in self._defined else []
        for toleration in found:
            toleration.skip("operator", "value", "effect")
        return [key for toleration in found if (key := toleration.text("key"))]

    def _distinct(self, flavors: Iterable[str]) -> list[str]:
        """One without labels, beside those with, stands for any node."""
        names = list(flavors)
        if len(names) == 1:
            return []
        if any(map(self.labels_of, names)):
            return [name for name in names if self.labels_of(name) or name not in self._defined]
        return names

    def _keep_one_group(self, owner: Fields, result: Result) -> None:
        """That with the GPUs, or else the first."""
        groups: dict[int, dict[str, None]] = {}
        for number, flavor, resource, _ in quotas_in(owner):
            if flavor in self.kept_for(resource):
                groups.setdefault(number, {})[resource] = None
        for resources in sorted(groups.values(), key=lambda resources: "gpu" not in resources)[1:]:
            self._kept |= {resource: [] for resource in resources}
            result.note(owner, f"a node has one flavor, so all queues count {' and '.join(resources)} without theirs")

    def _explain(self, name: str, flavor: Fields, result: Result) -> None:
        spec = flavor.part("spec")
        spec.skip("topologyName")
        labels = ",".join(f"{label}={value}" for label, value in self.labels_of(name).items())
        if any(name in kept for kept in self._kept.values()):
            result.note(flavor, f"give {f'the nodes with {labels}' if labels else 'its nodes'} the flavor {name}")
        elif labels:
            result.note(flavor, f"it is no flavor here, so a job that is to run on its nodes must select {labels}")
        if tolerations := self.tolerations_of(name):
            result.note(flavor, f"a job that is not imported with it must itself tolerate {', '.join(tolerations)}")
        for taint in spec.parts("nodeTaints"):
            taint.skip("value", "effect")
            result.note(flavor, f"nodeTaints has no equivalent; give its nodes the taint {taint.text('key')}")
