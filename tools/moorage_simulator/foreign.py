"""Reading the files of other schedulers."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from moorage_importers import Import, Place, Unimportable, convert
from moorage_schemas import limits
from moorage_simulator.event_files import whole_text
from moorage_simulator.text import Line, UnreadableInput, name_of

LINES_TO_RECOGNISE = 200
_KEYS = "apiVersion|kind|partitions|actions"
_OPENS = re.compile(rf'^({_KEYS}) *:|\A\s*\{{\s*"({_KEYS})"', re.MULTILINE | re.IGNORECASE)


class Foreign(NamedTuple):
    documents: list[tuple[Place, Any]]


def recognises(start: list[Line]) -> bool:
    return bool(_OPENS.search("\n".join(text for _, text in start)))


def read_foreign(path: str, lines: Iterable[Line]) -> Foreign:
    file = name_of(path)
    documents = [(Place(file, line), data) for line, data in _objects(file, whole_text(file, lines, limits.YAML_BYTES))]
    if not documents:
        raise UnreadableInput(file, None, "it holds nothing to import")
    return Foreign(documents)


def imported(files: Iterable[Foreign], partition: str | None = None) -> Import:
    try:
        return convert([document for file in files for document in file.documents], _embedded, partition)
    except Unimportable as error:
        raise UnreadableInput(*error.place, error.cause) from None


def _objects(file: str, text: str) -> Iterator[tuple[int, Any]]:
    from moorage_simulator.yaml_events import yaml_objects

    return yaml_objects(file, text)


def _embedded(place: Place, text: str) -> Any:
    return next((data for _, data in _objects(f"{place.file}:{place.line}: in its data", text)), None)
