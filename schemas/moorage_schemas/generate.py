"""Generates the JSON Schemas and the AsyncAPI document from the models: python -m moorage_schemas.generate FOLDER"""

import io
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from moorage_schemas.decisions import DECISIONS
from moorage_schemas.events import EVENTS, SCHEMA_VERSION
from moorage_schemas.reasons import Reason
from moorage_schemas.topics import INPUTS, Topic, topic_of

_DRAFT = "http://json-schema.org/draft-07/schema#"  # the newest that AsyncAPI 3.0 tools must read


def generated_files() -> dict[str, str]:
    """The text of each file, by its path within the folder."""
    schemas = {f"events/{name}": _schema(model) for name, model in EVENTS.items()}
    schemas |= {f"decisions/{name}": _schema(model) for name, model in DECISIONS.items()}
    schemas["reasons"] = {
        "$schema": _DRAFT,
        "title": "Reason",
        "description": "The codes in `reason`. Later releases add to them, so consumers must accept others.",
        "oneOf": [{"const": reason.value, "description": reason.meaning} for reason in Reason],
    }
    files = {f"json/{name}.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}
    return files | {"asyncapi.yaml": _as_yaml(_asyncapi())}


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    schema: dict[str, Any] = _in_draft_7(model.model_json_schema(ref_template="#/definitions/{model}"))
    del schema["properties"]["type"]["default"]
    return {"$schema": _DRAFT, **schema, "required": ["type", *schema.get("required", [])]}


def _in_draft_7(value: Any) -> Any:
    """Also gives a mapping with patterned keys its meaning here: other keys are not allowed."""
    if isinstance(value, list):
        return [_in_draft_7(item) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {"$defs": "definitions", "prefixItems": "items"}
    schema = {renamed.get(key, key): _in_draft_7(item) for key, item in value.items()}
    return schema | {"additionalProperties": False} if "patternProperties" in schema else schema


def _asyncapi() -> dict[str, Any]:
    topics: dict[Topic, Mapping[str, type[BaseModel]]] = {
        topic: {name: model for name, model in EVENTS.items() if topic_of(name) is topic} for topic in INPUTS
    }
    topics[Topic.DECISIONS] = DECISIONS
    channels: dict[str, Any] = {}
    operations: dict[str, Any] = {}
    for topic, models in topics.items():
        is_input = topic in INPUTS
        channels[topic.value] = {
            "address": f"{{cluster}}.{topic}",
            "parameters": {"cluster": {"description": "The cluster's name.", "default": "moorage"}},
            "bindings": {"kafka": {"partitions": 1}},
            "messages": {
                name: {
                    "name": name,
                    "summary": model.__doc__,
                    "payload": {
                        "schemaFormat": "application/schema+json;version=draft-07",
                        "schema": {"$ref": f"./json/{'events' if is_input else 'decisions'}/{name}.json"},
                    },
                }
                for name, model in models.items()
            },
        }
        action = "receive" if is_input else "send"
        operations[f"{action}_{topic}"] = {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Moorage scheduler",
            "version": str(SCHEMA_VERSION),
            "description": "Consumers read with read_committed, and ignore what they do not know.",
        },
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
    }


def _as_yaml(document: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.dump(document, text)
    return "# Generated from moorage_schemas by `make schemas`.\n" + text.getvalue()


if __name__ == "__main__":
    for path, text in generated_files().items():
        target = Path(sys.argv[1], path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
