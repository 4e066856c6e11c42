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


EVENT_STREAM = {
    "description": (
        "Each event has `id`, the `seq`, and `data`, a Decision as JSON. "
        "One named `error` has an Error as its data, and ends the stream."
    ),
    "content": {"text/event-stream": {"schema": {"type": "string"}}},
}


def document_of(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    components = document["components"]
    components["schemas"] = dict(sorted((_schemas_of_the_contract() | components["schemas"]).items()))
    return document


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
