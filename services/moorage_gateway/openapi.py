"""The OpenAPI document. Routes read their bodies themselves, after the token, so FastAPI cannot know their schemas."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from moorage_schemas.decisions import DECISIONS
from moorage_schemas.events import EVENTS

_REFERENCE = "#/components/schemas/{model}"


def _reference(model: str) -> dict[str, str]:
    return {"$ref": _REFERENCE.format(model=model)}


def body_of(model: str) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": _reference(model)}}}}


_DATA = {"anyOf": [_reference("Decision"), _reference("Error")]}
_SERVER_SENT_EVENT = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "The decision's seq."},
        "event": {"type": "string", "description": "Only `error` is named. It ends the stream."},
        "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": _DATA},
    },
}
EVENT_STREAM = {"description": "Server-sent events.", "content": {"text/event-stream": {"schema": _SERVER_SENT_EVENT}}}


def document_of(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    components = document["components"]
    components["schemas"] = dict(sorted((_schemas_of_the_contract() | components["schemas"]).items()))
    plain: dict[str, Any] = _without_tuples(document)
    return plain


def _without_tuples(value: Any) -> Any:
    """Many tools misread `prefixItems`. The length is still given."""
    if isinstance(value, list):
        return [_without_tuples(item) for item in value]
    if not isinstance(value, dict):
        return value
    schema = {key: _without_tuples(item) for key, item in value.items()}
    if "prefixItems" in schema:
        schema["items"] = {"anyOf": schema.pop("prefixItems")}
    return schema


def _schemas_of_the_contract() -> dict[str, Any]:
    models = [*EVENTS.values(), *DECISIONS.values()]
    _, found = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    schemas: dict[str, Any] = found["$defs"]
    update = schemas["JobUpdated"]
    return schemas | {
        "Event": _one_of({kind: model.__name__ for kind, model in EVENTS.items()}),
        "Decision": _one_of({kind: model.__name__ for kind, model in DECISIONS.items()}),
        "JobChange": update | {"title": "JobChange", "required": []},  # The path names the job.
        "Proposal": {
            "type": "object",
            "properties": {"event": _reference("JobSubmitted")},
            "required": ["event"],
            "additionalProperties": False,
        },
    }


def _one_of(models: dict[str, str]) -> dict[str, Any]:
    mapping = {kind: _reference(model)["$ref"] for kind, model in models.items()}
    return {
        "oneOf": [_reference(model) for model in models.values()],
        "required": ["type"],
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }
