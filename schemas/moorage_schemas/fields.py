"""The kinds of field that events are made of. A validated value is in its written form: a number in its own unit."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from moorage_schemas import limits
from moorage_schemas.values import Number, parse_duration, parse_quantity, parse_time, shown, written

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_PLAIN = r"^[A-Za-z0-9_][A-Za-z0-9._:-]*$"
_RESOURCE = r"^[A-Za-z0-9][A-Za-z0-9._/-]*$"
_MAYBE_FLAVORED = f"{_RESOURCE[:-1]}(@{_PLAIN[1:-1]})?$"


def check_text(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError(f"{shown(text)} holds a control character")
    if len(text.encode()) > limits.NAME_BYTES:
        raise ValueError(f"{shown(text)} is too long; the limit is {limits.NAME_BYTES} bytes")
    return text


def check_name(name: str) -> str:
    if not name or name != name.strip():
        raise ValueError(f"{shown(name)} is empty, or begins or ends with a space")
    return check_text(name)


def _plain_name(pattern: str, allowed: str, most: int) -> Callable[[str], str]:
    matches = re.compile(pattern).fullmatch

    def check(name: str) -> str:
        if len(name) > most:
            raise ValueError(f"{shown(name)} is too long; the limit is {most} characters")
        if not matches(name):
            raise ValueError(f"{shown(name)} must begin with a letter or digit, and hold only those and {allowed}")
        return name

    return check


check_node_name = _plain_name(_PLAIN, ". _ : -", limits.NODE_NAME_BYTES)
_check_group_name = _plain_name(_PLAIN, ". _ : -", limits.GROUP_NAME_BYTES)
check_flavor = _plain_name(_PLAIN, ". _ : -", limits.FLAVOR_NAME_BYTES)
_check_resource_spelling = _plain_name(_RESOURCE, ". _ / -", limits.RESOURCE_NAME_BYTES)


def _check_resource_name(name: str) -> str:
    if "@" in name:
        raise ValueError(f"{shown(name)} names a flavor, as only queues may; a job has flavors, and a node a flavor")
    return _check_resource_spelling(name)


def _check_queue_resource_name(name: str) -> str:
    resource, at, flavor = name.partition("@")
    _check_resource_spelling(resource)
    if at:
        check_flavor(flavor)
    return name


def _label_text(value: object) -> object:
    """YAML makes a number of `rack: 7` and a boolean of `spot: true`; their writers mean the text."""
    return str(value).lower() if isinstance(value, int) else value


def _whole_number(value: object) -> object:
    """To JSON, 2.0 is an integer, and many programs write it so."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def _one_or_more(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _cut_message(text: str) -> str:
    """A report must not be lost for a long message."""
    return text.encode(errors="replace")[: limits.MESSAGE_BYTES].decode(errors="ignore")


def _positive_duration(value: object) -> Number:
    if milliseconds := parse_duration(value):
        return written(milliseconds)
    raise ValueError("must be longer than 0; leave it out for none")


def _whole_gpus(resources: dict[str, Number]) -> dict[str, Number]:
    gpus = resources.get("gpu", 0)
    if gpus % 1:
        raise ValueError(f"gpu is {gpus}, and must be a whole number of devices")
    if gpus > limits.GPUS_PER_NODE:
        raise ValueError(f"gpu is {gpus}, which is too large; the limit is {limits.GPUS_PER_NODE} on a node")
    return resources


def _whole_gpus_or_a_part(resources: dict[str, Number]) -> dict[str, Number]:
    gpus = resources.get("gpu", 0)
    if gpus > 1 and gpus % 1:
        raise ValueError(f"gpu is {gpus}, and must be a whole number of devices, or a part of one")
    return resources if gpus < 1 else _whole_gpus(resources)


def _distinct(names: list[str]) -> list[str]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{shown(repeated[0])} is named twice")
    return names


def _text_schema(most: int, **more: Any) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "maxLength": most, **more})


def _value_schema(description: str) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string"}], "description": description})


_QUANTITY = _value_schema("A number, or a Kubernetes quantity such as 500m or 16Gi.")
_DURATION = _value_schema("Seconds, or a text such as 90s, 1h30m, 2d, 01:30:00 or 1-12:00:00.")
_TIME = _value_schema("Seconds since the epoch, or RFC 3339.")

Name = Annotated[str, AfterValidator(check_name), _text_schema(limits.NAME_BYTES, minLength=1)]
NodeName = Annotated[str, AfterValidator(check_node_name), _text_schema(limits.NODE_NAME_BYTES, pattern=_PLAIN)]
GroupName = Annotated[str, AfterValidator(_check_group_name), _text_schema(limits.GROUP_NAME_BYTES, pattern=_PLAIN)]
ResourceName = Annotated[
    str, AfterValidator(_check_resource_name), _text_schema(limits.RESOURCE_NAME_BYTES, pattern=_RESOURCE)
]
_QueueResourceName = Annotated[
    str,
    AfterValidator(_check_queue_resource_name),
    _text_schema(limits.RESOURCE_NAME_BYTES + 1 + limits.FLAVOR_NAME_BYTES, pattern=_MAYBE_FLAVORED),
]
Flavor = Annotated[
    str,
    AfterValidator(check_flavor),
    BeforeValidator(_label_text),
    WithJsonSchema(
        {"type": ["string", "integer", "boolean"], "maxLength": limits.FLAVOR_NAME_BYTES, "pattern": _PLAIN}
    ),
]
Message = Annotated[str, AfterValidator(_cut_message)]

Quantity = Annotated[Number, PlainValidator(lambda value: written(parse_quantity(value))), _QUANTITY]
QueueQuantity = Annotated[
    Number, PlainValidator(lambda value: written(parse_quantity(value, limits.QUEUE_QUANTITY))), _QUANTITY
]
Duration = Annotated[Number, PlainValidator(lambda value: written(parse_duration(value))), _DURATION]
PositiveDuration = Annotated[Number, PlainValidator(_positive_duration), _DURATION]
Time = Annotated[Number, PlainValidator(lambda value: written(parse_time(value))), _TIME]

_WHOLE = BeforeValidator(_whole_number)
Identifier = Annotated[int, Field(ge=0, le=limits.IDENTIFIER), _WHOLE]
Priority = Annotated[int, Field(ge=-limits.PRIORITY, le=limits.PRIORITY), _WHOLE]
Count = Annotated[int, Field(ge=1, le=limits.TASKS_PER_JOB), _WHOLE]
TaskSlots = Annotated[int, Field(ge=0, le=limits.TASKS_PER_NODE), _WHOLE]
Retries = Annotated[int, Field(ge=0, le=limits.RETRIES), _WHOLE]
ExitCode = Annotated[int, Field(ge=-(2**31), lt=2**32), _WHOLE]

_Resources = Annotated[dict[ResourceName, Quantity], Field(max_length=limits.RESOURCES_PER_EVENT)]
Resources = Annotated[_Resources, AfterValidator(_whole_gpus)]
TaskResources = Annotated[_Resources, AfterValidator(_whole_gpus_or_a_part)]
QueueResources = Annotated[dict[_QueueResourceName, QueueQuantity], Field(max_length=limits.RESOURCES_PER_EVENT)]

LabelValue = Annotated[
    str,
    AfterValidator(check_text),
    BeforeValidator(_label_text),
    WithJsonSchema({"type": ["string", "integer", "boolean"], "maxLength": limits.NAME_BYTES}),
]
_LabelValues = Annotated[list[LabelValue], Field(min_length=1, max_length=limits.LABELS_PER_EVENT)]
Labels = Annotated[dict[Name, LabelValue], Field(max_length=limits.LABELS_PER_EVENT)]
Selector = Annotated[
    dict[
        Name, Annotated[_LabelValues, BeforeValidator(_one_or_more, json_schema_input_type=LabelValue | _LabelValues)]
    ],
    Field(max_length=limits.LABELS_PER_EVENT),
]
Taints = Annotated[list[Name], Field(max_length=limits.LABELS_PER_EVENT)]
_Flavors = Annotated[list[Flavor], Field(max_length=limits.FLAVORS), AfterValidator(_distinct)]
Flavors = Annotated[_Flavors, BeforeValidator(_one_or_more, json_schema_input_type=Flavor | _Flavors)]
Levels = Annotated[list[Name], Field(max_length=limits.TOPOLOGY_LEVELS), AfterValidator(_distinct)]
Devices = Annotated[
    list[Annotated[int, Field(ge=0, lt=limits.GPUS_PER_NODE), _WHOLE]], Field(max_length=limits.GPUS_PER_NODE)
]
Opaque = dict[str, Any]
