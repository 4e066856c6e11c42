"""Flavors, topology, parts of a GPU and bad devices over HTTP, on a node that no executor serves."""

import jsonschema

from tests.gateway.serving import start_gateway
from tests.gateway.test_writes import answered, job, refusal


def test_writes_about_hardware_fit_the_document_and_take_effect(embedded):
    embedded.scheduler()
    gateway = start_gateway(embedded).await_readiness()
    admin, alice = gateway.http("root", "admin"), gateway.http("alice")
    components = answered(alice.get("/openapi.json"))["components"]

    def post(http, path, model, body):
        jsonschema.validate(body, {"$ref": f"#/components/schemas/{model}", "components": components})
        return http.post(path, json=body)

    node = {"node": "n", "resources": {"gpu": 3}, "labels": {"rack": "7"}, "flavor": "a100", "bad_devices": [0]}
    for event in (
        {"type": "node.set", **node},
        {"type": "queue.set", "queue": "default", "limit": {"gpu@a100": 0.5}},
        {"type": "policy.set", "topology_levels": ["rack"], "placement": "spread"},
    ):
        assert refusal(alice.post("/v1/events", json=event)) == (403, "forbidden")
        answered(post(admin, "/v1/events", "Event", event))
    mark = "node", "mark-bad", "n", 1, "--log", gateway.url
    embedded.run(*mark, env={"MOORAGE_TOKEN": gateway.token("alice")}, status=1)
    embedded.run(*mark, env={"MOORAGE_TOKEN": gateway.token("root", "admin")})
    settings = answered(admin.get("/v1/node-settings", params={"node": "n"}))
    assert settings == node | {"taints": [], "bad_devices": [0, 1]}
    assert refusal(admin.get("/v1/node-settings", params={"node": "m"})) == (404, "not_found")

    wishes = {"resources": {"gpu": 0.5}, "flavors": ["h100", "a100"], "topology": {"required": "rack"}}
    answered(post(alice, "/v1/jobs", "JobSubmitted", job("j", held=False, count=2, min_count=1, **wishes)))
    admit = embedded.await_decision("j", "admit")
    assert [task.devices for task in admit.start] == [[2]]
    assert (admit.flavors, admit.domain) == ({"main": "a100"}, {"rack": "7"})
    assert refusal(alice.post("/v1/jobs", json=job("k", resources={"gpu": 1.5}))) == (422, "invalid_value")
