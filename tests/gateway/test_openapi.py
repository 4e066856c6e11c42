"""Real answers against the OpenAPI document, and generated requests against the real gateway."""

import os
import subprocess
import sys

import jsonschema
import pytest

from tests.gateway.serving import events_in, start_gateway
from tests.gateway.test_writes import answered, job

EXAMPLES = os.environ.get("MOORAGE_TEST_EXAMPLES", "4")  # for each operation


def closed(schema):
    """It allows no key that it does not name, unless it says that there are others."""
    if isinstance(schema, dict):
        is_whole = "properties" in schema and "other keys" not in schema.get("description", "")
        return {key: closed(value) for key, value in schema.items()} | (
            {"additionalProperties": False} if is_whole else {}
        )
    return [closed(value) for value in schema] if isinstance(schema, list) else schema


@pytest.fixture(scope="module")
def busy(gateway):
    admin, sleeping = gateway.http("root", "admin"), {"held": False, "run": {"command": "sleep 600"}}
    answered(admin.post("/v1/events", json={"type": "queue.set", "queue": "o", "limit": {"cpu": 1}}))
    answered(admin.post("/v1/jobs", json=job("o-runs", queue="o", time_limit="1h", **sleeping)))
    answered(admin.post("/v1/jobs", json=job("o-waits", queue="o", **sleeping)))
    answered(admin.post("/v1/jobs", json=job("o-wide", count=100, **sleeping)))
    gateway.site.await_decision("o-runs", "running")
    yield gateway
    for name in "o-waits", "o-runs", "o-wide":
        answered(admin.delete(f"/v1/jobs/{name}"))


def test_answers_have_exactly_the_keys_that_the_document_gives(busy):
    http = busy.http("alice")
    document = closed(http.get("/openapi.json").json())

    def check(value, schema):
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    def asked(path, method="get", template=None, **options):
        response = http.request(method, path, **options)
        described = document["paths"][template or path][method]["responses"][str(response.status_code)]
        check(response.json(), described["content"]["application/json"]["schema"])
        return response.json()

    for path in "/v1/jobs", "/v1/nodes", "/v1/queues", "/v1/whoami", "/healthz", "/readyz":
        assert asked(path, params={"all": True})
    assert asked("/v1/jobs/o-runs", template="/v1/jobs/{job}")["submission"]["time_limit"] == 3600
    assert asked("/v1/explain", params={"job": "o-waits"})["blocked_by"]
    assert asked("/v1/explain", params={"job": "o-none"})["reason"] == "not_found"
    assert asked("/v1/nodes", params={"at": "yesterday"})["error"].startswith("at: ")
    assert asked("/v1/demand")["kinds"][0]["starts"] == ["o-wide"]
    urgent = job("o-urgent", queue="o", priority=1, held=False)
    assert [victim["job"] for victim in asked("/v1/dry-run", "post", json={"event": urgent})["evicted"]] == ["o-runs"]
    assert asked("/v1/jobs", "post", json=job("o-held"))["job"] == "o-held"
    assert asked("/v1/jobs", "post", json=job("o-held"))["reason"] == "name_in_use"
    for event in events_in(http.get("/v1/decisions", params={"job": "o-runs", "follow": False})):
        check(event["data"], {"$ref": "#/components/schemas/Decision"})


def test_a_read_gives_what_the_command_prints(busy):
    at = f"step:{busy.site.await_decision('o-runs', 'running').step}"
    assert busy.http().get("/v1/jobs", params={"at": at}).json() == busy.site.json("jobs", "--at", at, "--json") != []


@pytest.mark.timeout(3600)
def test_schemathesis_finds_no_server_error(embedded):
    """Without an executor no generated job runs, and without an output secret no generated address is asked."""
    embedded.scheduler()
    gateway = start_gateway(embedded).await_readiness()
    admin = gateway.http("root", "admin")
    answered(admin.post("/v1/events", json={"type": "node.set", "node": "0", "resources": {"cpu": 1}}))
    answered(admin.post("/v1/jobs", json=job("0", held=False)))
    # Neither a stream nor a read may wait for more to come.
    settings = '[parameters]\n"query.follow" = "false"\n"query.wait" = "0"\n'
    (embedded.folder / "schemathesis.toml").write_text(settings)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{gateway.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {gateway.token('root', 'admin')}"]
    command += ["--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"]
    command += ["--phases", "fuzzing" if EXAMPLES == "4" else "examples,coverage,fuzzing", "--max-examples", EXAMPLES]
    command += ["--seed", "1", "--generation-database", "none", "--suppress-health-check", "all", "--no-color"]
    done = subprocess.run(command, cwd=embedded.folder, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in gateway.background.stderr
