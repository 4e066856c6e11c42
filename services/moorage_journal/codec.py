"""Facts and the items of snapshots as JSON. A decision is the same bytes in the journal and on the decisions topic."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import orjson

from moorage_engine import facts
from moorage_engine.snapshot.items import ITEMS, Item
from moorage_journal.field_types import checker_of
from moorage_schemas.values import held, written

DECISION_VERSION = 1

_HEADER: dict[str, Any] = {"v": int, "step": int, "time": facts.Thousandths}  # of a decision, beside its fields
_check_header = checker_of(_HEADER)

Convert = Callable[[Any], Any]
Writer = Callable[[Any, dict[str, Any]], dict[str, Any]]  # It adds an object's fields to the data.

_WRITERS: dict[Any, Convert] = {
    facts.Thousandths: written,
    facts.Millionths: lambda value: value / 10**6,
    facts.JsonText: orjson.Fragment,
}
_READERS: dict[Any, Convert] = {
    facts.Thousandths: held,
    facts.Millionths: lambda value: round(value * 10**6),
    facts.JsonText: lambda value: orjson.dumps(value).decode(),
}


def encode(fact: facts.Fact, step: int, time: int) -> bytes:
    data: dict[str, Any] = {"type": fact.type}
    if isinstance(fact, facts.Decision):
        data = {"type": fact.type, "v": DECISION_VERSION, "seq": fact.seq, "step": step, "time": written(time)}
    return orjson.dumps(_writer_of(type(fact))(fact, data))


def decode(data: dict[str, Any]) -> facts.Fact:
    """Uses up `data`. A type or a field that is not known raises, since to pass over it would misread the journal."""
    name = data.pop("type")
    if name not in facts.FACTS:
        raise ValueError(f'the type "{name}" is not known')
    if issubclass(facts.FACTS[name], facts.Decision):
        del data["v"], data["step"], data["time"]
    fact: facts.Fact = _FACTS[name](data)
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
    return _writer_of(type(value))(value, {})


def encode_item(item: Item) -> bytes:
    return orjson.dumps(_writer_of(type(item))(item, {"type": item.type}))


def decode_item(line: bytes) -> Item:
    """As with a fact, what is not known raises."""
    data = orjson.loads(line)
    item: Item = _ITEMS[data.pop("type")](data)
    return item


def _of_type(hint: Any) -> Convert | None:
    """For reading. None if a value is held as it is written."""
    if hint in _READERS:
        return _READERS[hint]
    if dataclasses.is_dataclass(hint):
        return _reader_of(hint)
    origin, arguments = get_origin(hint), [argument for argument in get_args(hint) if argument is not NoneType]
    inner = _of_type(arguments[-1]) if arguments else None
    if inner is None or origin in (Union, UnionType):
        return inner
    return _each_item(inner) if origin is list else _each_value(inner)


def _each_item(convert: Convert) -> Convert:
    return lambda items: [convert(item) for item in items]


def _each_value(convert: Convert) -> Convert:
    return lambda values: {key: convert(value) for key, value in values.items()}


def _make_reader(kind: Any) -> Convert:
    hints = get_type_hints(kind, include_extras=True)
    keys = {field.name: field.name.removesuffix("_") for field in dataclasses.fields(kind)}
    converted = [(name, convert) for name in keys if (convert := _of_type(hints[name]))]
    renamed = [(name, key) for name, key in keys.items() if name != key]
    check = checker_of({key: hints[name] for name, key in keys.items()})

    def read(data: dict[str, Any]) -> Any:
        check(data)
        for name, key in renamed:
            if key in data:
                data[name] = data.pop(key)
        for name, convert in converted:
            if (field := data.get(name)) is not None:
                data[name] = convert(field)
        return kind(**data)

    return read


def _compile_writer(kind: type) -> Writer:
    """One statement for each field, as `dataclasses` makes its methods: a loop over them takes twice as long."""
    hints, names = get_type_hints(kind, include_extras=True), dict[str, Any]()
    lines = ["def write(value, data):"]
    for field in dataclasses.fields(kind):
        name, key, converted = field.name, field.name.removesuffix("_"), _written(hints[field.name], "it", names)
        if field.default is None:
            lines.append(f" if (it := value.{name}) is not None: data['{key}'] = {converted}")
        elif converted == "it":
            lines.append(f" data['{key}'] = value.{name}")
        else:
            lines.append(f" data['{key}'] = None if (it := value.{name}) is None else {converted}")
    exec("\n".join([*lines, " return data"]), names)
    writer: Writer = names["write"]
    return writer


def _written(hint: Any, value: str, names: dict[str, Any]) -> str:
    """The expression for a value of this type. What that calls is added to the names."""
    call, origin = f"call{len(names)}", get_origin(hint)
    if dataclasses.is_dataclass(hint):
        names[call] = _writer_of(hint)
        return f"{call}({value}, {{}})"
    if hint in _WRITERS:
        names[call] = _WRITERS[hint]
        return f"{call}({value})"
    inner = [argument for argument in get_args(hint) if argument is not NoneType]
    if origin not in (list, dict):
        return _written(inner[-1], value, names) if inner else value
    if (each := _written(inner[-1], "each", names)) == "each":
        return value
    return f"[{each} for each in {value}]" if origin is list else f"{{key: {each} for key, each in {value}.items()}}"


_writer_of: Callable[[Any], Writer] = cache(_compile_writer)
_reader_of: Callable[[Any], Convert] = cache(_make_reader)
_FACTS = {name: _reader_of(kind) for name, kind in facts.FACTS.items()}
_ITEMS = {name: _reader_of(kind) for name, kind in ITEMS.items()}
