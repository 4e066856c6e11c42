import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from moorage_schemas.generate import generated_files
from tests.engine.histories import history
from tests.simulating import simulate

SCHEMAS = Path(__file__).parents[2] / "schemas"


def validator(name):
    schema = json.loads((SCHEMAS / "json" / f"{name}.json").read_text())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_generated_files_are_current():
    paths = [SCHEMAS / "asyncapi.yaml", *(SCHEMAS / "json").rglob("*.json")]
    assert {str(path.relative_to(SCHEMAS)): path.read_text() for path in paths} == generated_files(), (
        "run `make schemas`"
    )


def test_asyncapi_has_each_message_on_its_topic_with_a_schema_that_exists():
    channels = YAML(typ="safe").load(SCHEMAS / "asyncapi.yaml")["channels"]
    assert {channel["address"] for channel in channels.values()} == {
        f"{{cluster}}.{topic}" for topic in ("jobs", "nodes", "quotas", "decisions")
    }
    assert set(channels["quotas"]["messages"]) == {"queue.set", "queue.removed", "policy.set"}
    assert "tasks.ended" in channels["nodes"]["messages"]
    for channel in channels.values():
        for name, message in channel["messages"].items():
            schema = json.loads((SCHEMAS / message["payload"]["schema"]["$ref"]).read_text())
            assert schema["properties"]["type"]["const"] == name


def test_real_events_and_decisions_fit_the_published_schemas():
    seen = set()
    validators = {path.stem: validator(f"{path.parent.name}/{path.stem}") for path in SCHEMAS.glob("json/*/*.json")}
    reasons = validator("reasons")
    for seed in range(25):
        events = history(seed)
        for message in [*events, *simulate(events).decisions]:
            validators[message["type"]].validate(message)
            seen.add(message["type"])
            if "seq" in message:
                reasons.validate(message["reason"])
    assert seen == set(validators) - {"tasks.started"}


@pytest.mark.parametrize(
    "fields",
    [
        *({"prority": 1}, {"resources": {"cpu": -1}}, {"resources": {"gpu@a": 1}}, {"count": 0}),
        *({"flavors": ["a 100"]}, {"topology": {"requird": "rack"}}),
    ],
)
def test_the_published_schema_refuses_what_the_scheduler_rejects(fields):
    submitted = validator("events/job.submitted")
    assert submitted.is_valid({"type": "job.submitted", "job": "a"})
    assert not submitted.is_valid({"type": "job.submitted", "job": "a"} | fields)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "job.submitted", "job": "a", "resources": {"gpu": 0.5}, "flavors": ["h100", "a100"]},
        {"type": "job.submitted", "job": "a", "flavors": "a100", "topology": {"required": "rack"}},
        {"type": "node.set", "node": "n", "resources": {"gpu": 8}, "flavor": 4090, "bad_devices": [3]},
        {"type": "queue.set", "queue": "q", "quota": {"gpu@a100": 8}},
        {"type": "policy.set", "topology_levels": ["zone", "rack"], "placement": "spread"},
    ],
)
def test_the_published_schemas_take_events_about_hardware(event):
    validator(f"events/{event['type']}").validate(event)
