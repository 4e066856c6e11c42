"""Facts and the items of snapshots as JSON. A decision is the same bytes in the journal and on the decisions topic."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import orjson

from moorage_engine import facts
from moorage_engine.snapshot.items import ITEMS, Item
from moorage_journal.field_types import checker_of
from moorage_schemas.values import held, written

DECISION_VERSION = 1

_HEADER: dict[str, Any] = {"v": int, "step": int, "time": facts.Thousandths}  # of a decision, beside its fields
_check_header = checker_of(_HEADER)

Convert = Callable[[Any], Any]


class _Conversion(NamedTuple):
    write: Convert
    read: Convert


def encode(fact: facts.Fact, step: int, time: int) -> bytes:
    data: dict[str, Any] = {"type": fact.type}
    if isinstance(fact, facts.Decision):
        data = {"type": fact.type, "v": DECISION_VERSION, "seq": fact.seq, "step": step, "time": written(time)}
    data.update(_FACTS[fact.type].write(fact))
    return orjson.dumps(data)


def decode(data: dict[str, Any]) -> facts.Fact:
    """Uses up `data`. A type or a field that is not known raises, since to pass over it would misread the journal."""
    name = data.pop("type")
    if name not in facts.FACTS:
        raise ValueError(f'the type "{name}" is not known')
    if issubclass(facts.FACTS[name], facts.Decision):
        del data["v"], data["step"], data["time"]
    fact: facts.Fact = _FACTS[name].read(data)
    return fact


def decisions_among(stored: Iterable[dict[str, Any]]) -> Iterator[tuple[int, bytes | None, bytes]]:
    """Each one's place, and its key and value on the decisions topic. Uses up `stored`, and raises as `decode` does."""
    for place, data in enumerate(stored):
        if "seq" in data:
            job, value = data.get("job"), orjson.dumps(data)
            _check_header({key: data[key] for key in _HEADER})
            decode(data)
            yield place, job.encode() if job else None, value


def as_json(value: Any) -> dict[str, Any]:
    """Of any dataclass whose fields are typed as those of facts are."""
    data: dict[str, Any] = _of_class(type(value)).write(value)
    return data


def encode_item(item: Item) -> bytes:
    return orjson.dumps({"type": item.type} | _ITEMS[item.type].write(item))


def decode_item(line: bytes) -> Item:
    """As with a fact, what is not known raises."""
    data = orjson.loads(line)
    item: Item = _ITEMS[data.pop("type")].read(data)
    return item


def _of_type(hint: Any) -> _Conversion | None:
    """None if a value is written as it is held."""
    if hint == facts.Thousandths:
        return _Conversion(written, held)
    if hint == facts.Millionths:
        return _Conversion(lambda value: value / 10**6, lambda value: round(value * 10**6))
    if hint == facts.JsonText:
        return _Conversion(orjson.Fragment, lambda value: orjson.dumps(value).decode())
    if dataclasses.is_dataclass(hint):
        return _of_class(hint)
    origin, arguments = get_origin(hint), [argument for argument in get_args(hint) if argument is not NoneType]
    inner = _of_type(arguments[-1]) if arguments else None
    if inner is None or origin in (Union, UnionType):
        return inner
    return _Conversion(*map(_each_item if origin is list else _each_value, inner))


def _each_item(convert: Convert) -> Convert:
    return lambda items: [convert(item) for item in items]


def _each_value(convert: Convert) -> Convert:
    return lambda values: {key: convert(value) for key, value in values.items()}


def _conversion_of(kind: Any) -> _Conversion:
    hints = get_type_hints(kind, include_extras=True)
    fields = [
        (field.name, field.name.removesuffix("_"), field.default is None, _of_type(hints[field.name]))
        for field in dataclasses.fields(kind)
    ]
    converted = [(name, conversion.read) for name, _, _, conversion in fields if conversion]
    renamed = [(name, key) for name, key, _, _ in fields if name != key]
    check = checker_of({key: hints[name] for name, key, _, _ in fields})

    def write(value: Any) -> dict[str, Any]:
        data = {}
        for name, key, optional, conversion in fields:
            field = getattr(value, name)
            if field is not None:
                data[key] = conversion.write(field) if conversion else field
            elif not optional:
                data[key] = None
        return data

    def read(data: dict[str, Any]) -> Any:
        check(data)
        for name, key in renamed:
            if key in data:
                data[name] = data.pop(key)
        for name, convert in converted:
            if (field := data.get(name)) is not None:
                data[name] = convert(field)
        return kind(**data)

    return _Conversion(write, read)


_of_class: Callable[[Any], _Conversion] = cache(_conversion_of)
_FACTS = {name: _of_class(kind) for name, kind in facts.FACTS.items()}
_ITEMS = {name: _of_class(kind) for name, kind in ITEMS.items()}
