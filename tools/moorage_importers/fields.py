"""Somebody's objects, read so that whatever was not read can be named."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, TypeVar

from moorage_schemas import limits
from moorage_schemas.pods import resource_name
from moorage_schemas.values import parse_quantity, shown

T = TypeVar("T")
Amounts = dict[str, int]  # thousandths

_KINDS = {dict: "a mapping", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


class Place(NamedTuple):
    file: str
    line: int


class Unimportable(Exception):
    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place, self.cause = place, cause


class Fields:
    """A mapping whose keys match in any letter case. An empty value counts as absent."""

    def __init__(self, data: Mapping[str, Any], place: Place, subject: str, path: str = "") -> None:
        self.data, self.place, self.subject = data, place, subject
        self._path = path
        self._unread = {key.lower(): key for key in data}
        self._keys = dict(self._unread)
        self._parts: dict[str, list[Fields]] = {}

    def raw(self, key: str) -> Any:
        self._unread.pop(key.lower(), None)
        return self.data.get(self._keys.get(key.lower(), key))

    def skip(self, *keys: str) -> None:
        """They have no bearing on scheduling."""
        for key in keys:
            self.raw(key)

    def text(self, key: str, default: str = "") -> str:
        value = self.raw(key)
        return str(value).lower() if isinstance(value, int | float) else self._typed(key, value, str) or default

    def whole(self, key: str) -> int | None:
        value = self.raw(key)
        if isinstance(value, str) and len(value) < 20 and value.strip().removeprefix("-").isdecimal():
            return int(value)
        return self._typed(key, value, int)

    def flag(self, key: str) -> bool | None:
        value = self.raw(key)
        words = {"true": True, "yes": True, "false": False, "no": False}
        return self._typed(key, words.get(value.lower(), value) if isinstance(value, str) else value, bool)

    def choice(self, key: str, meanings: Mapping[str, T]) -> T:
        """The first is the default."""
        word = self.text(key, next(iter(meanings)))
        known = {known.lower(): meaning for known, meaning in meanings.items()}
        if word.lower() not in known:
            self.refuse(f"{shown(word)} is none of {', '.join(meanings)}", key)
        return known[word.lower()]

    def quantity(self, key: str) -> int | None:
        value = self.raw(key)
        try:
            return None if value is None else parse_quantity(value, limits.QUEUE_QUANTITY)
        except ValueError as error:
            self.refuse(str(error), key)

    def amounts(self, key: str) -> Amounts:
        """A number of pods is left unread, since no job asks for it."""
        part = self.part(key)
        return {resource_name(name): part.quantity(name) or 0 for name in part.data if name != "pods"}

    def texts(self, key: str) -> list[str]:
        return list(map(str, self._typed(key, self.raw(key), list) or ()))

    def part(self, key: str) -> "Fields":
        if key not in self._parts:
            self._parts[key] = [self._child(self._typed(key, self.raw(key), dict) or {}, key)]
        return self._parts[key][0]

    def parts(self, key: str) -> list["Fields"]:
        if key not in self._parts:
            items = enumerate(self._typed(key, self.raw(key), list) or ())
            self._parts[key] = [self._child(self._typed(key, it, dict) or {}, f"{key}[{n}]") for n, it in items]
        return self._parts[key]

    def rename(self, subject: str) -> None:
        """From here on its fields are named from itself."""
        self.subject, self._path = subject, ""

    def unread(self) -> Iterator[tuple["Fields", str]]:
        for key in self._unread.values():
            if self.data[key] not in (None, "", {}, []):
                yield self, self._path + key
        for parts in self._parts.values():
            for part in parts:
                yield from part.unread()

    def refuse(self, cause: str, key: str | None = None) -> NoReturn:
        raise Unimportable(self.place, f"{self.subject}: {f'{self._path}{key}: ' if key else ''}{cause}")

    def _child(self, data: Mapping[str, Any], key: str) -> "Fields":
        return Fields(data, self.place, self.subject, f"{self._path}{key}.")

    def _typed(self, key: str, value: object, kind: type[T]) -> T | None:
        if value is None or value == "":
            return None
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            self.refuse(f"{shown(value)} is not {_KINDS[kind]}", key)
        return value
