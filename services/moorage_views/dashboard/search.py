"""What a search box means: terms that must all match, whatever their letter case."""

import re
from collections.abc import Collection, Mapping

import orjson

from moorage_engine.state import FinishedJob, Job
from moorage_schemas import limits
from moorage_views.errors import BadQuestion

_TERM = re.compile(r'"([^"]+)"|([^\s"]+)')
_WHOLE = re.compile(r"(user|job|flavor):(.+)")


class Search:
    """A term is a part of any text or label, or else all of one: `key=value`, `key=`, or `user:`, `job:`, `flavor:`."""

    def __init__(self, text: str) -> None:
        terms = {quoted or plain for quoted, plain in _TERM.findall(text.casefold())}
        if len(terms) > limits.SEARCH_TERMS:
            raise BadQuestion(f"the search has {len(terms)} terms; the limit is {limits.SEARCH_TERMS}")
        wholes = [whole.groups() for term in terms if (whole := _WHOLE.fullmatch(term))]
        self._of_a_job = [(field, wanted) for field, wanted in wholes if field != "flavor"]
        self.flavors = {wanted for field, wanted in wholes if field == "flavor"}
        self._terms = [(term, _in_labels(term)) for term in terms if not _WHOLE.fullmatch(term)]

    def __bool__(self) -> bool:
        return bool(self._terms or self._of_a_job or self.flavors)

    @property
    def needs_labels(self) -> bool:
        return bool(self._terms)

    def accepts(self, flavors: Collection[str]) -> bool:
        return self.flavors <= {flavor.casefold() for flavor in flavors}

    def matches(self, text: str, labels: str, job: Job | FinishedJob | None) -> bool:
        """In all but its flavors. `labels` is from `searchable`."""
        for field, wanted in self._of_a_job:
            if job is None or (job.name if field == "job" else job.user or "").casefold() != wanted:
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
