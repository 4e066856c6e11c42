"""Kubernetes objects, by group and kind."""

from collections.abc import Iterator

from moorage_importers.fields import Fields
from moorage_importers.result import Result


class Objects:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._objects: dict[tuple[str, str], dict[tuple[str, str], Fields]] = {}
        self._taken: dict[tuple[str, str], list[Fields]] = {}

    def add(self, one: Fields) -> None:
        """As with `kubectl apply`, a later object replaces an earlier one of its name."""
        group, kind, metadata = one.text("apiVersion").rpartition("/")[0], one.text("kind"), one.part("metadata")
        alike = self._objects.setdefault((group.lower(), kind.lower()), {})
        name, prefix = metadata.text("name"), metadata.text("generateName")
        if not name and not prefix:
            one.refuse("it has no name", "metadata.name")
        key = namespace_of(one), name or f"{prefix}{len(alike) + 1}"
        one.subject = metadata.subject = f"{kind} {key[1]}"
        one.skip("status")
        metadata.skip(*(key for key in metadata.data if key.lower() not in ("labels", "annotations")))
        if earlier := alike.get(key):
            self._result.note(one, f"it replaces the one at {earlier.place.file}:{earlier.place.line}")
        alike[key] = one
        for part in metadata.part("labels"), metadata.part("annotations"):
            part.skip(*(key for key in part.data if not _steers_a_scheduler(key)))

    def take(self, group: str, kind: str) -> list[Fields]:
        key = group, kind.lower()
        return self._taken.setdefault(key, list(self._objects.pop(key, {}).values()))

    def named(self, group: str, kind: str) -> dict[str, Fields]:
        return {name_of(one): one for one in self.take(group, kind)}

    def taken(self) -> Iterator[Fields]:
        return (one for alike in self._taken.values() for one in alike)

    def others(self) -> Iterator[Fields]:
        return (one for alike in self._objects.values() for one in alike.values())


def name_of(one: Fields) -> str:
    return one.subject.partition(" ")[2]


def namespace_of(one: Fields) -> str:
    return one.part("metadata").text("namespace", "default")


def _steers_a_scheduler(key: str) -> bool:
    return key.partition("/")[0].endswith(("kueue.x-k8s.io", "volcano.sh", "yunikorn.apache.org"))
