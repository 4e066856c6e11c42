import json
import uuid

import pytest

from moorage_schemas import limits
from tests.gateway.serving import events_in, start_gateway


def job(name, **fields):
    return {"job": name, "held": True, "resources": {"cpu": 1}, "run": {"command": ["true"]}} | fields


def answered(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response):
    return response.status_code, response.json().get("reason")


def row_of(gateway, name):
    return next((row for row in gateway.http().get("/v1/jobs").json() if row["job"] == name), None)


def test_a_submitted_job_runs_as_the_tokens_user_whatever_the_event_says(gateway):
    sent = job("w/run ?#", held=False, user="bob", by="bob", run={"command": "echo hello"})
    accept = answered(gateway.http("alice").post("/v1/jobs", json=sent))
    assert gateway.site.finish_of("w/run ?#").outcome == "succeeded"
    found = answered(gateway.http().get("/v1/jobs/w/run %3F%23"))
    assert found["uid"] == accept["uid"]
    assert (found["submission"]["user"], found["submission"]["by"]) == ("alice", "alice")


def test_an_admin_submits_for_another_user_but_under_its_own_name(gateway):
    admin = gateway.http("root", "admin")
    for name, user, expected in ("w-for", "bob", "bob"), ("w-own", None, "root"):
        answered(admin.post("/v1/jobs", json=job(name, user=user, by="bob")))
        submission = admin.get(f"/v1/jobs/{name}").json()["submission"]
        assert (submission["user"], submission["by"]) == (expected, "root")


def test_only_its_owner_and_admins_change_a_job(gateway):
    alice, bob = gateway.http("alice"), gateway.http("bob")
    answered(alice.post("/v1/jobs", json=job("w-mine")))
    forged = {"type": "job.cancelled", "job": "w-mine", "owner": "alice", "by": "alice"}
    for attempt in (
        bob.delete("/v1/jobs/w-mine"),
        bob.patch("/v1/jobs/w-mine", json={"priority": -5}),
        bob.post("/v1/events", json=forged),
        bob.post("/v1/events", content=b'{"type":"job.cancelled","job":"w-mine","owner":"bob","owner":null}'),
    ):
        assert refusal(attempt) == (403, "not_owner")
    assert row_of(gateway, "w-mine")["priority"] == 0
    answered(alice.patch("/v1/jobs/w-mine", json={"priority": 3}))
    assert row_of(gateway, "w-mine")["priority"] == 3
    answered(gateway.http("root", "admin").delete("/v1/jobs/w-mine"))
    assert row_of(gateway, "w-mine") is None
    assert refusal(alice.delete("/v1/jobs/w-mine")) == (404, "unknown_job")


def test_a_job_without_a_user_is_no_submitters(gateway):
    gateway.site.client.send({"type": "job.submitted", **job("w-nobodys")})
    assert refusal(gateway.http("alice").delete("/v1/jobs/w-nobodys")) == (403, "not_owner")


def test_ownership_holds_for_events_that_no_scheduler_has_seen_yet(embedded):
    gateway = start_gateway(embedded)
    alice, bob, later = gateway.http("alice"), gateway.http("bob"), {"wait": False}
    stored = [
        alice.post("/v1/jobs", json=job("x"), params=later),
        alice.delete("/v1/jobs/x", params=later),
        bob.post("/v1/jobs", json=job("x"), params=later),
        alice.delete("/v1/jobs/x", params=later),
        alice.delete("/v1/jobs/x", params=later | {"uid": 2}),  # the uid that the name is about to pass to
    ]
    ids = [answered(response, 202)["id"] for response in stored]
    embedded.scheduler()
    embedded.await_decision("x", "reject", 2)
    reasons = {each.id: each.reason for each in embedded.decisions() if each.type in ("accept", "reject")}
    assert [reasons[id] for id in ids] == ["accepted", "accepted", "accepted", "not_owner", "not_owner"]
    assert row_of(gateway, "x")["user"] == "bob"


@pytest.mark.parametrize(
    "event",
    [
        {"type": "queue.set", "queue": "w-queue", "quota": {"gpu": 8}},
        {"type": "policy.set", "reserve_after": 300},
        {"type": "node.sync_requested", "node": "n1"},
        {"type": "tasks.ended", "tasks": [10**9], "outcome": "failed"},
    ],
    ids=lambda event: event["type"],
)
def test_events_about_the_cluster_take_an_admin(gateway, event):
    assert refusal(gateway.http("alice").post("/v1/events", json=event)) == (403, "forbidden")
    assert refusal(gateway.http("alice").post("/v1/jobs", json=event)) == (422, "invalid_value")
    assert answered(gateway.http("root", "admin").post("/v1/events", json=event))["type"] == "accept"


def test_a_queues_terms_bind_the_tokens_user(gateway):
    terms = {"type": "queue.set", "queue": "w-terms", "users": ["alice"], "max_priority": 5}
    answered(gateway.http("root", "admin").post("/v1/events", json=terms))
    alice, bob, theirs = gateway.http("alice"), gateway.http("bob"), job("w-terms", queue="w-terms", user="alice")
    assert refusal(bob.post("/v1/jobs", json=theirs)) == (403, "user_not_allowed")
    assert answered(bob.post("/v1/dry-run", json={"event": theirs}))["reason"] == "user_not_allowed"
    answered(alice.post("/v1/jobs", json=theirs))
    assert refusal(alice.patch("/v1/jobs/w-terms", json={"priority": 6})) == (403, "exceeds_max_priority")


def test_a_repeated_id_gets_the_first_answer_and_touches_no_other_users_event(gateway):
    alice, bob = gateway.http("alice"), gateway.http("bob")
    first = answered(bob.post("/v1/jobs", json=job("w-bob", id="nightly")))
    stored = next(each.id for each in gateway.site.decisions("w-bob", "accept"))
    second = answered(alice.post("/v1/jobs", json=job("w-alice", id="nightly")))
    assert (first["id"], second["id"], second["job"]) == ("nightly", "nightly", "w-alice")
    assert answered(alice.post("/v1/jobs", json=job("w-alice", id="nightly"))) == second
    assert answered(alice.post("/v1/jobs", json=job("w-alice-2", id=stored)))["job"] == "w-alice-2"
    assert answered(gateway.http("root", "admin").post("/v1/jobs", json=job("w-root", id="nightly")))["job"] == "w-root"
    (event,) = events_in(alice.get("/v1/decisions", params={"job": "w-alice", "follow": False}))
    assert event["data"]["id"] == "nightly"


def test_a_random_uuid_is_stored_as_it_is_and_its_reuse_is_no_success(gateway):
    id = str(uuid.uuid4())
    answered(gateway.http("alice").post("/v1/jobs", json=job("w-uuid", id=id)))
    assert [each.id for each in gateway.site.decisions("w-uuid")] == [id]
    assert refusal(gateway.http("bob").post("/v1/jobs", json=job("w-uuid-2", id=id))) == (409, "id_in_use")


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b"{", 422, "not JSON"),
        (b"[]", 422, "must be a JSON object"),
        (b'{"type": "job.submited"}', 422, 'did you mean "job.submitted"'),
        (b'{"type": ["job.submitted"]}', 422, "unknown type"),
        (b'{"type": "job.submitted", "job": "x", "prority": 1}', 422, 'did you mean "priority"'),
        (b'{"type": "job.submitted", "job": "x", "id": ""}', 422, "id: "),
        (json.dumps({"type": "job.cancelled", "job": "x", "id": "i" * 250}).encode(), 422, "the limit is 236 bytes"),
        (b"[" * 100_000, 413, "nested too deeply"),
        (b" " * (limits.EVENT_BYTES + 1), 413, "the limit is 262,144 bytes"),
    ],
    ids=range(9),
)
def test_an_invalid_event_is_refused_with_its_cause_and_never_stored(gateway, body, status, says):
    alice = gateway.http("alice")
    before = alice.get("/v1/log/jobs/end").json()
    assert says in answered(alice.post("/v1/events", content=body), status)["error"]
    assert alice.get("/v1/log/jobs/end").json() == before
