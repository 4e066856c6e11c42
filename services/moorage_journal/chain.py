"""The journal's records and their hash chain. `docs/journal.md` describes the format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from moorage_engine.facts import Fact, Thousandths
from moorage_journal.field_types import checker_of
from moorage_schemas import limits
from moorage_schemas.values import held, written

FORMAT = 1
FIRST_HASH = "0" * 64
NO_RULES = 0  # of a step that no engine decided

_HASH_OPENS = b',"hash":"'
_SEAL_BYTES = len(_HASH_OPENS) + 64 + len(b'"}')
_OPENING = re.compile(rb'\{"format":\d{1,9},"step":(\d{1,18}),')
_TIMED_OPENING = re.compile(_OPENING.pattern + rb'"time":(\d{1,18}(?:\.\d{1,3})?),')
_FIELDS: dict[str, Any] = {
    "format": int,
    "step": int,
    "time": Thousandths,
    "rules": int,
    "offsets": dict[str, int],
    "afresh": bool,
    "more": bool,
    "facts": list[Fact],
    "hash": str,
}
_check_fields = checker_of(_FIELDS)


class JournalError(Exception):
    def __init__(self, step: int, cause: str) -> None:
        super().__init__(f"step {step} of the journal: {cause}")
        self.step = step
        self.cause = cause


class StoredStep(NamedTuple):
    number: int
    time: int
    rules: int
    offsets: dict[str, int]
    facts: list[dict[str, Any]]


class Chain:
    """The end of a journal, which is extended by reading a record or by writing a step."""

    def __init__(self) -> None:
        self.step = 0
        self.time = 0
        self.head = FIRST_HASH
        self.offsets: Mapping[str, int] = {}
        self.size = 0  # in bytes, of the records that this object has read or written
        self._facts: list[dict[str, Any]] | None = None  # of a step whose last record has yet to be read

    @classmethod
    def after(cls, record: bytes | None) -> "Chain":
        """The chain as this record, the last of its step, says that it is. What came before is not checked."""
        chain = cls()
        if record is not None:
            chain.step, chain.time = step_and_time_of(record) or (0, 0)
            chain.head = record[-_SEAL_BYTES + len(_HASH_OPENS) : -2].decode(errors="replace")
        return chain

    def write(
        self, time: int, rules: int, offsets: Mapping[str, int], facts: Sequence[bytes], afresh: bool = False
    ) -> list[bytes]:
        """`afresh` says that the offsets are those of another log than the one of the step before."""
        self.step += 1
        self.time, self.offsets = time, offsets
        frame = {"format": FORMAT, "step": self.step, "time": written(time), "rules": rules, "offsets": offsets}
        opening = orjson.dumps(frame | {"afresh": True} if afresh else frame)[:-1]
        parts = list(_in_parts(facts))
        records = []
        for part in parts:
            body = b'%b%b,"facts":[%b]' % (opening, b"" if part is parts[-1] else b',"more":true', b",".join(part))
            record, self.head = sealed(self.head, body)
            records.append(record)
            self.size += len(record)
        return records

    def read(self, record: bytes) -> StoredStep | None:
        """Returns the step, if this record is its last."""
        number = self.step + 1
        if (head := seal_of(self.head, record)) is None:
            raise JournalError(number, _why_unsealed(record, number))
        try:
            data = orjson.loads(record)
            if data["format"] != FORMAT:
                raise JournalError(number, _other_format(data["format"]))
            if unknown := data.keys() - _FIELDS:
                raise JournalError(number, f"this release does not know its field {min(unknown)!r}; use a newer one")
            _check_fields(data)
            stored = StoredStep(data["step"], held(data["time"]), data["rules"], dict(data["offsets"]), data["facts"])
            facts = [*(self._facts or ()), *stored.facts]
        except JournalError:
            raise
        except Exception as error:
            raise JournalError(number, f"its record is not in the journal's format ({error!r})") from None
        if stored.number != number:
            raise JournalError(number, f"its record says that it is step {stored.number}")
        if stored.time < self.time:
            raise JournalError(number, "its time is before that of the step before it")
        self.head = head
        self.size += len(record)
        if data.get("more"):
            self._facts = facts
            return None
        self.step, self.time, self.offsets, self._facts = number, stored.time, stored.offsets, None
        return stored._replace(facts=facts)

    def expect_end(self) -> None:
        if self._facts is not None:
            raise JournalError(self.step + 1, "the journal ends in the middle of it")


def sealed(previous: str, body: bytes) -> tuple[bytes, str]:
    """Close a JSON object with its hash, which covers the one before. Returns the record and that hash."""
    head = _hash_of(previous, body)
    return body + _seal(head), head


def seal_of(previous: str, record: bytes) -> str | None:
    """The record's hash, if it is right."""
    head = _hash_of(previous, record[:-_SEAL_BYTES])
    return head if record.endswith(_seal(head)) else None


def step_of(record: bytes) -> int | None:
    """The step that it says it is of, unchecked."""
    opening = _OPENING.match(record)
    return int(opening[1]) if opening else None


def step_and_time_of(record: bytes) -> tuple[int, int] | None:
    """As it says, unchecked."""
    opening = _TIMED_OPENING.match(record)
    return (int(opening[1]), held(float(opening[2]))) if opening else None


def is_whole_step(record: bytes, previous: bytes) -> bool:
    """Whether it says that its step has no other record."""
    return step_of(previous) != step_of(record) and b'"more":true' not in record.partition(b'"facts":')[0]


def ends_step(record: bytes, step: int, head: str) -> bool:
    """Whether it says that it ends this step with this head, in a format that this release reads."""
    return record.startswith(b'{"format":%d,"step":%d,' % (FORMAT, step)) and record.endswith(_seal(head))


def _seal(head: str) -> bytes:
    return b'%b%b"}' % (_HASH_OPENS, head.encode())


def _hash_of(previous: str, body: bytes) -> str:
    digest = sha256(previous.encode())
    digest.update(body)
    return digest.hexdigest()


def _in_parts(facts: Sequence[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for fact in facts:
        if part and size + len(fact) > limits.DECISION_BYTES:
            yield part
            part, size = [], 0
        part.append(fact)
        size += len(fact) + 1
    yield part


def _why_unsealed(record: bytes, number: int) -> str:
    try:
        data = orjson.loads(record)
        version, step = data["format"], data["step"]
    except (ValueError, KeyError, TypeError):
        return "its record is damaged or cut short, or this is not a journal"
    if version != FORMAT:
        return f"its record is damaged, or {_other_format(version)}"
    if step != number:
        return f"it is missing or damaged: the record in its place says that it is step {step}"
    return "its record does not match its hash, so it was changed or damaged"


def _other_format(version: object) -> str:
    return f"it has format {version!r}, and this release reads format {FORMAT}; use a newer release"
