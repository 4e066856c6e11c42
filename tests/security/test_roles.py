"""The ACLs of docs/security.md are enough for each role, and keep it from the others' work."""

import json

import pytest

from moorage_log.address import open_log
from moorage_log.interface import Denied, Outgoing
from moorage_log.security import Security
from moorage_schemas.topics import OUTPUTS, Topic
from tests.gateway.serving import events_in, start_gateway
from tests.running import DEADLINE, ROOT
from tests.security.secured import documented_acls


@pytest.fixture
async def log_of(broker, cluster):
    logs = []

    def log_of(role):
        variables = broker.login(role)
        logs.append(open_log(variables["MOORAGE_LOG"], cluster, Security.from_environment(variables)))
        return logs[-1]

    yield log_of
    for log in logs:
        await log.close()


def test_each_role_does_its_work_with_its_own_acls_and_no_password_is_kept(broker, site):
    broker.allow(site.cluster, documented_acls())
    producer, reader, operator = broker.login("producer", "PLAIN"), broker.certified("reader"), broker.login("operator")
    scheduler = site.start("scheduler", env=broker.login("scheduler") | {"MOORAGE_SNAPSHOT_BYTES": "1"})
    scheduler.expect("leading")
    executor = site.executor(env=broker.login("executor", "SCRAM-SHA-256"))

    site.run("queue", "set", "team", "--quota", "cpu=4", env=operator)
    submitted = site.run("submit", "--name", "a", "--queue", "team", "--wait", "--", "env", env=producer)
    assert "the job's output cannot be found" in submitted.stderr
    site.run("node", "cordon", "n1", env=operator)
    scheduler.expect("snapshot stored")
    site.run("wait", "a", env=reader)
    output = site.run("logs", "a", env=reader).stdout
    assert "MOORAGE_JOB=a" in output
    assert [job["outcome"] for job in site.json("jobs", "--all", "--json", env=reader)] == ["succeeded"]
    assert site.json("replay", "verify", "--json", env=reader)["ok"]

    gateway = start_gateway(site, env=broker.login("gateway")).await_readiness()
    admin = gateway.http("root", "admin")
    with admin.stream("GET", "/v1/decisions?job=b") as stream:
        for event in (
            {"type": "queue.set", "queue": "other"},
            {"type": "node.uncordoned", "node": "n1"},
            {"type": "job.submitted", "job": "b", "run": {"command": "true"}},
        ):
            assert admin.post("/v1/events", json=event).status_code == 200
        assert next(e["data"] for e in events_in(stream) if e["data"]["type"] == "finish")["outcome"] == "succeeded"
    assert {admin.get(f"/v1/log/{topic}?offset=0").status_code for topic in Topic} == {200}

    assert (gateway.background.stop(), executor.stop(), scheduler.stop()) == (0, 0, 0)
    assert "lacks an ACL" not in scheduler.stderr + executor.stderr + gateway.background.stderr
    kept = b"".join(path.read_bytes() for path in site.folder.rglob("*") if path.is_file())
    assert [role for role, password in broker.passwords.items() if password.encode() in kept] == []


@pytest.mark.parametrize("role", ["producer", "executor", "reader", "operator", "gateway"])
async def test_only_the_scheduler_writes_decisions_journal_and_snapshots(broker, cluster, log_of, role):
    broker.allow(cluster, documented_acls())
    scheduler, other = log_of("scheduler"), log_of(role)
    await scheduler.prepare()
    writer = await scheduler.writer()
    for topic in OUTPUTS:
        with pytest.raises(Denied, match=f"{cluster}.{topic} at .* the user {role} lacks an ACL"):
            await other.append([Outgoing(topic, None, b"{}")])
    with pytest.raises(Denied):
        await other.writer()
    assert [await scheduler.end(topic) for topic in OUTPUTS] == [0, 0, 0]
    await writer.commit([Outgoing(Topic.JOURNAL, None, b"not fenced")])
    await writer.close()


@pytest.mark.parametrize(
    "missing",
    [
        ("Read", "group", "scheduler"),
        ("Write", "transactional id", "scheduler"),
        ("Read", "topic", "quotas"),
        ("Write", "topic", "decisions"),
        ("DescribeConfigs", "topic", "journal"),
    ],
    ids=" ".join,
)
async def test_a_scheduler_that_lacks_an_acl_ends_and_names_it(broker, site, log_of, missing):
    broker.outsider.create(f"{site.cluster}.journal", settings={"retention.ms": "-1", "max.message.bytes": "8388608"})
    broker.outsider.create(f"{site.cluster}.jobs")
    broker.allow(site.cluster, [acl for acl in documented_acls() if acl != ("scheduler", *missing)])
    await log_of("producer").append([Outgoing(Topic.JOBS, None, b"to be rejected")])
    said = site.run("scheduler", env=broker.login("scheduler"), status=1).stderr
    assert "the user scheduler lacks an ACL" in said.splitlines()[-1]
    assert f"{missing[1]} {site.cluster}.{missing[2]}" in said.splitlines()[-1]


async def test_an_executor_that_cannot_announce_its_node_ends_and_says_why(broker, site, log_of):
    broker.allow(site.cluster, documented_acls())
    await log_of("scheduler").prepare()
    said = site.run("executor", "process", env=broker.login("reader"), status=1).stderr
    assert f"cannot write to {site.cluster}.nodes at {site.log}: the user reader lacks an ACL" in said


def test_resize_up_and_import_need_only_the_acls_of_the_roles_that_they_join(broker, site):
    def allow(user, *roles):
        broker.allow(site.cluster, sorted({(user, *acl) for role, *acl in documented_acls() if role in roles}))
        return broker.login(user)

    importer, both = allow("scheduler", "scheduler"), allow("executor", "scheduler", "executor")
    resizer, producer = allow("reader", "producer", "reader"), allow("producer", "producer")
    assert site.json("replay", "import", ROOT / "tests/journal/export-1.jsonl", "--json", env=importer)["snapshots"]

    up = site.up("--label", "real=yes", env=both)
    job = {"type": "job.submitted", "job": "a", "queue": "red", "elastic": True, "count": 2, "min_count": 1}
    job |= {"resources": {"cpu": 1}, "selector": {"real": "yes"}, "run": {"command": "sleep 600"}}
    site.run("publish", "-", "--timeout", DEADLINE, input=json.dumps(job), env=producer)
    assert "lacks an ACL" in site.run("resize", "a", 1, env=producer, status=1).stderr
    site.run("resize", "a", 1, "--timeout", DEADLINE, env=resizer)
    assert site.json("replay", "verify", "--json", env=resizer)["ok"]
    assert up.stop() == 0
    assert "lacks an ACL" not in up.stderr
