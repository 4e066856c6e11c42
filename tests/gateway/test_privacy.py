"""`run.env` is its owner's and the admins'. The test tries every route that there is, so a new one is covered too."""

import base64
import re

import pytest

from moorage_gateway.dashboard import reads as dashboard
from moorage_schemas.topics import Topic
from tests.gateway.serving import events_in, start_gateway
from tests.gateway.test_writes import answered

SECRETS = {"alice": ["hush-job", "hush-group", "hush-nested"], "bob": ["hush-bob"]}
STRANGERS = [(None, None), ("eve", "submit"), ("eve", "read")]


@pytest.fixture(scope="module")
def history(gateway):
    """Alice's job is admitted, grows and finishes. Then bob's takes its name, and runs on. Gives a step in between."""
    site, alice, bob = gateway.site, gateway.http("alice"), gateway.http("bob")

    def sync():
        answered(gateway.http("root", "admin").post("/v1/events", json={"type": "node.sync_requested", "node": "n1"}))

    run = {"command": "sleep 600", "env": {"A": "hush-job"}, "template": [{"env": {"C": "hush-nested"}}]}
    groups = [{"name": "run"}, {"name": "resources", "run": {"env": {"B": "hush-group"}}}]
    answered(alice.post("/v1/jobs", json={"job": "p", "elastic": True, "run": run, "groups": groups}))
    site.await_decision("p", "running")
    answered(alice.patch("/v1/jobs/p", json={"counts": {"run": 2}}))
    step = site.await_decision("p", "resize").step
    sync()
    answered(alice.delete("/v1/jobs/p"))
    site.finish_of("p")
    answered(bob.post("/v1/jobs", json={"job": "p", "run": {"command": "sleep 600", "env": {"A": "hush-bob"}}}))
    sync()
    # Messages quote what is wrong.
    answered(alice.post("/v1/jobs", json={"job": "p-bad", "run": {"command": "true", "env": {"A": ["hush-job"]}}}))
    assert site.finish_of("p-bad").outcome == "failed"
    answered(alice.post("/v1/jobs", json={"job": "p-pair", "run": {"command": "true", "env": {"A=hush-pair": None}}}))
    assert site.finish_of("p-pair").outcome == "failed"
    site.append({"type": "job.submitted", "job": "p", "groups": {"run": {"env": {"A": "hush-mapping"}}}})
    assert "hush-mapping" in site.await_decision("p", "reject").message
    site.append({"type": "job.submitted", "job": "p-text", "run": '{"env": {"A": "hush-text"}}'})
    assert "hush-text" in site.await_decision("p-text", "reject").message
    yield step
    answered(bob.delete("/v1/jobs/p"))


def all_that_is_shown(gateway, http, step):
    first, _ = gateway.site.decisions("p", "admit")
    uid = first.uid
    common = {"job": "p", "follow": False, "offset": 0, "step": step, "queue": "default", "node": "cpu=1"}
    of_the_dashboard = {"node": "n1", "uid": uid, "submitted": first.step}
    texts = [str(answered(http.get(route.path, params=of_the_dashboard))) for route in dashboard.router.routes]
    for path, methods in gateway.http().get("/openapi.json").json()["paths"].items():
        for topic in (Topic if "{topic}" in path else [None]) if "get" in methods else ():
            for which in {}, {"uid": uid, "all": True}, {"at": f"step:{step}", "uid": uid}:
                response = http.get(re.sub(r"{(?!topic)\w+}", "p", path).format(topic=topic), params=common | which)
                assert response.status_code < 500, (path, response.text)
                texts.append(response.text)
                if path == "/v1/log/{topic}" and response.is_success:
                    texts += [repr(base64.b64decode(value)) for *_, value in response.json()["records"]]
    return set(re.findall(r"hush-\w+", " ".join(texts)))


@pytest.mark.parametrize(("user", "role"), [*STRANGERS[:2], ("alice", "read"), ("bob", "submit")])
def test_no_route_shows_anothers_env(gateway, history, user, role):
    own = {*SECRETS.get(user, ()), *(["hush-pair"] if user == "alice" else ())}
    assert all_that_is_shown(gateway, gateway.http(user, role), history) == own


def secrets_by_type(http):
    found = {}
    for event in events_in(http.get("/v1/decisions", params={"follow": False})):
        if secrets := re.findall(r"hush-\w+", str(event["data"])):
            found.setdefault(event["data"]["type"], set()).update(secrets)
    return found


def test_owners_and_admins_see_it_in_each_kind_of_decision(gateway, history):
    hers = set(SECRETS["alice"])
    seen = secrets_by_type(gateway.http("alice"))
    assert (seen["admit"], seen["assignments"], "hush-job" in seen["resize"]) == ({*hers, "hush-pair"}, hers, True)
    assert secrets_by_type(gateway.http("root", "admin"))["assignments"] == {*hers, "hush-bob"}


def test_the_rest_of_run_stays_and_the_answer_says_what_is_hidden(gateway, history):
    for user, hidden in ("bob", False), ("alice", True):
        found = answered(gateway.http(user).get("/v1/jobs/p"))
        (group,) = found["submission"]["groups"]
        assert (found["env_hidden"], "env" not in group["run"], group["run"]["command"]) == (
            hidden,
            hidden,
            "sleep 600",
        )


def test_an_exported_journal_is_served_as_privately_even_for_jobs_that_the_state_has_forgotten(gateway, history):
    site = gateway.site
    site.run("replay", "export", "audit.jsonl")
    forgetting = "from moorage_schemas import limits; limits.FINISHED_JOBS_REMEMBERED = 0"
    audit = start_gateway(site, "--journal", "audit.jsonl", prelude=forgetting)
    for user, role in [*STRANGERS, ("alice", "read"), ("bob", "read")]:
        assert secrets_by_type(audit.http(user, role)) == secrets_by_type(gateway.http(user, role))
    admin = audit.http("root", "admin")
    assert answered(admin.get("/v1/whoami"))["read_only"]
    assert answered(admin.delete("/v1/jobs/p"), 403)["reason"] == "read_only"
    past = {"at": f"step:{history}"}
    assert admin.get("/v1/jobs", params=past).json() == gateway.http().get("/v1/jobs", params=past).json() != []
    assert audit.background.stop() == 0
