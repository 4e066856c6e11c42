"""The files of Kueue, Volcano and YuniKorn as events. What has no equivalent is named in a note."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from moorage_importers.fields import Fields, Place, Unimportable
from moorage_importers.kueue import import_kueue
from moorage_importers.objects import Objects
from moorage_importers.result import Imported, Result
from moorage_importers.templates import Priorities
from moorage_importers.volcano import import_volcano
from moorage_importers.yunikorn import import_yunikorn

__all__ = ["Import", "Imported", "Place", "Unimportable", "convert"]

_YUNIKORN, _VOLCANO = "queues.yaml", "volcano-scheduler.conf"


class Import(NamedTuple):
    events: list[Imported]
    notes: list[str]


def convert(
    documents: Iterable[tuple[Place, Any]], parse: Callable[[Place, str], Any], partition: str | None = None
) -> Import:
    """All together, since they refer to each other. `parse` reads the YAML that a ConfigMap holds."""
    result = Result()
    objects = Objects(result)
    configurations: dict[str, Fields] = {}

    def add_configuration(name: str, place: Place, data: Any) -> None:
        if not isinstance(data, dict):
            raise Unimportable(place, f"its {name} is not a mapping")
        if name in configurations:
            raise Unimportable(place, f"this is a second {name}; import one at a time")
        configurations[name] = Fields(data, place, name)

    for place, data in documents:
        keys = {key.lower() for key in data} if isinstance(data, dict) else set()
        if "kind" in keys:
            objects.add(Fields(data, place, "an object"))
        elif keys & {"partitions", "actions"}:
            add_configuration(_YUNIKORN if "partitions" in keys else _VOLCANO, place, data)
        else:
            raise Unimportable(place, 'this is no Kubernetes object with a "kind", nor YuniKorn\'s "partitions"')
    for config_map in objects.take("", "ConfigMap"):
        for name in _YUNIKORN, _VOLCANO:
            if text := config_map.part("data").text(name):
                add_configuration(name, config_map.place, parse(config_map.place, text))

    priorities = Priorities(objects, result, "scheduling.k8s.io", "PriorityClass")
    import_kueue(objects, priorities, result)
    import_volcano(objects, configurations.get(_VOLCANO), priorities, result)
    if _YUNIKORN in configurations:
        import_yunikorn(configurations[_YUNIKORN], partition, result)
    for one in [*objects.taken(), *configurations.values()]:
        for owner, field in one.unread():
            result.note(owner, f"{field} has no equivalent")
    for other in objects.others():
        result.note(other, "this kind has no equivalent")
    return Import(result.events(), list(result.notes))
