"""What a search box means: terms that must all match, whatever their letter case."""

import re
from collections.abc import Mapping

import orjson

from moorage_schemas import limits
from moorage_views.errors import BadQuestion

_TERM = re.compile(r'"([^"]+)"|([^\s"]+)')
_USER = "user:"


class Search:
    """A term is a part of any text or label, or else a whole label (`key=value`, `key=`) or a user (`user:NAME`)."""

    def __init__(self, text: str) -> None:
        terms = {quoted or plain for quoted, plain in _TERM.findall(text.casefold())}
        if len(terms) > limits.SEARCH_TERMS:
            raise BadQuestion(f"the search has {len(terms)} terms; the limit is {limits.SEARCH_TERMS}")
        self._users = {term.removeprefix(_USER) for term in terms if term.startswith(_USER) and term != _USER}
        self._terms = [(term, _in_labels(term)) for term in terms if not term.startswith(_USER)]

    def __bool__(self) -> bool:
        return bool(self._terms or self._users)

    @property
    def needs_labels(self) -> bool:
        return bool(self._terms)

    def matches(self, text: str, labels: str, user: str | None = None) -> bool:
        """`labels` is from `searchable`."""
        if self._users and self._users != {(user or "").casefold()}:
            return False
        text = text.casefold()
        return all(term in text or label in labels for term, label in self._terms)


def searchable(labels: Mapping[str, object]) -> str:
    lines = (
        f"{key}={value if isinstance(value, str) else orjson.dumps(value).decode()}" for key, value in labels.items()
    )
    return "\n".join(["", *lines, ""]).casefold()[: limits.LABEL_CHARACTERS_SEARCHED]


def _in_labels(term: str) -> str:
    if "=" not in term:
        return term
    return f"\n{term}" if term.endswith("=") else f"\n{term}\n"
