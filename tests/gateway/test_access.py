"""Who gets in: tokens, foreign pages, and a gateway that is not on loopback."""

import hashlib
import json
import socket
import ssl
import stat

import httpx
import pytest
import trustme

from moorage_gateway.listening import is_on_loopback
from moorage_gateway.tokens import Role, changing, new_token
from tests.gateway.serving import events_in, start_gateway
from tests.gateway.test_writes import job, refusal

PUBLIC = {"/", "/static/{name}", "/healthz", "/readyz"}
READS_BY_POST = {"/v1/dry-run", "/v1/output"}


def operations_of(gateway):
    paths = gateway.http().get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods if path not in PUBLIC]


def with_token(gateway, token, path="/v1/whoami"):
    return gateway.http().get(path, headers={"Authorization": f"Bearer {token}"})


def test_every_write_needs_a_token_that_may_write(gateway):
    writes = [each for each in operations_of(gateway) if each[0] != "get" and each[1] not in READS_BY_POST]
    assert len(writes) >= 5
    for method, path in writes:
        assert refusal(gateway.http().request(method, path, json=job("a-no"))) == (401, "no_token"), path
        assert refusal(gateway.http("eve", "read").request(method, path, json=job("a-no"))) == (403, "forbidden"), path


def test_a_token_that_is_not_valid_is_refused_even_where_none_is_needed(gateway):
    good = gateway.token("alice")
    stored = hashlib.sha256(good.encode()).hexdigest()
    for token in good[:-1], good + "0", good.rpartition("_")[0], stored, f"{good.rpartition('_')[0]}_{stored}", "_":
        assert refusal(with_token(gateway, token)) == (401, "bad_token")
    assert refusal(gateway.http().get("/v1/jobs", headers={"Authorization": b"Bearer \xff"})) == (401, "bad_token")
    assert gateway.http().get("/v1/whoami", params={"token": good}).json()["user"] is None


def test_tokens_are_made_listed_and_revoked_while_the_gateway_runs(gateway):
    site = gateway.site
    token = site.run("token", "create", "carol", "--role", "read").stdout.strip()
    assert with_token(gateway, token).json().items() >= {"user": "carol", "role": "read"}.items()
    (listed,) = [row for row in site.json("token", "list", "--json") if row["user"] == "carol"]
    with gateway.http().stream("GET", "/v1/decisions", headers={"Authorization": f"Bearer {token}"}) as stream:
        site.run("token", "revoke", listed["id"])
        *_, last = events_in(stream)
    assert (last["event"], last["data"]["reason"]) == ("error", "bad_token")
    assert refusal(with_token(gateway, token)) == (401, "bad_token")
    assert "no such token" in site.run("token", "revoke", "--user", "carol", status=1).stderr
    secret = token.rpartition("_")[2].encode()
    assert [path for path in site.folder.rglob("*") if path.is_file() and secret in path.read_bytes()] == []
    assert stat.S_IMODE(gateway.tokens.stat().st_mode) == 0o600


def test_a_token_expires(gateway):
    for lifetime, status in (3600, 200), (-1, 401):
        text, token = new_token("dave", Role.READ, lifetime)
        with changing(gateway.tokens) as stored:
            stored[token.id] = token
        assert with_token(gateway, text).status_code == status


def test_no_token_is_valid_while_the_file_is_damaged_or_open_to_others(gateway):
    token, sound = gateway.token("alice"), gateway.tokens.read_text()
    try:
        gateway.tokens.write_text(sound + json.dumps({"id": "1", "role": "root"}))
        assert refusal(with_token(gateway, token)) == (401, "bad_token")
        said = gateway.site.run("token", "list", status=2).stderr
        assert f"tokens.jsonl:{len(sound.splitlines()) + 1}: " in said
        gateway.tokens.write_text(sound)
        gateway.tokens.chmod(0o666)
        assert refusal(with_token(gateway, token)) == (401, "bad_token")
    finally:
        gateway.tokens.write_text(sound)
        gateway.tokens.chmod(0o600)
    assert with_token(gateway, token).status_code == 200


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"Host": "rebound.example:8470"}, "foreign_host"),
        ({"Host": "localhost.rebound.example"}, "foreign_host"),
        ({"Host": "127.0.0.1.rebound.example"}, "foreign_host"),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, "foreign_host"),
        ({"Origin": "https://other.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, "foreign_origin"),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, "foreign_origin"),
    ],
    ids=str,
)
def test_a_foreign_page_can_neither_read_nor_submit(gateway, headers, reason):
    alice = gateway.http("alice")
    for method, path in ("GET", "/v1/jobs"), ("GET", "/"), ("POST", "/v1/jobs"), ("OPTIONS", "/v1/jobs"):
        response = alice.request(method, path, headers=headers, json=job("a-foreign"))
        assert refusal(response) == (403, reason)
        assert not any(name.startswith("access-control") for name in response.headers)


def test_its_own_page_and_a_link_to_it_get_through_with_strict_headers(gateway):
    for headers in (
        {"Origin": gateway.url, "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost:9999", "Origin": "http://localhost:9999"},  # through an SSH tunnel
        {"Host": "[::1]:8470"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        response = gateway.http().get("/v1/queues", headers=headers)
        assert response.status_code == 200
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert response.headers["x-content-type-options"] == "nosniff"
    assert {gateway.http().get(path).status_code for path in ("/docs", "/redoc")} == {404}


def test_a_request_that_a_proxy_has_passed_on_needs_a_token(gateway):
    passed_on = {"X-Forwarded-For": "192.0.2.1"}
    assert refusal(gateway.http().get("/v1/jobs", headers=passed_on)) == (401, "no_token")
    assert gateway.http("eve", "read").get("/v1/jobs", headers=passed_on).status_code == 200


def test_every_read_needs_a_token_on_demand_and_a_proxys_name_can_be_allowed(embedded):
    gateway = start_gateway(embedded, "--require-token", "--allow-host", "Moorage.example").await_readiness()
    for method, path in operations_of(gateway):
        assert refusal(gateway.http().request(method, path)) == (401, "no_token"), path
    assert {gateway.http().get(path).status_code for path in ("/", "/healthz")} == {200}
    eve, origin = gateway.http("eve", "read"), {"Origin": "https://moorage.example"}
    assert eve.get("/v1/jobs", headers=origin).json() == []
    assert eve.get("/v1/jobs", headers=origin | {"Host": "moorage.example"}).json() == []
    assert refusal(eve.get("/v1/jobs", headers={"Origin": "https://moorage.example:444"})) == (403, "foreign_origin")


def test_only_a_socket_on_loopback_counts_as_such():
    for address, expected in ("127.0.0.1", True), ("0.0.0.0", False):
        with socket.socket() as bound:  # It never listens.
            bound.bind((address, 0))
            assert is_on_loopback(bound) is expected


def test_off_loopback_reads_need_a_token_and_https_is_served(embedded):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(embedded.folder / "both.pem")
    # Tests open no port to the network, so the gateway is only told that it has.
    told = "import moorage_gateway.listening as it; it.is_on_loopback = lambda _: False"
    gateway = start_gateway(embedded, "--certificate", "both.pem", prelude=told)
    trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    with httpx.Client(base_url=gateway.url, verify=trust, trust_env=False) as https:
        assert gateway.url.startswith("https://")
        assert refusal(https.get("/v1/jobs")) == (401, "no_token")
        headers = {"Authorization": f"Bearer {gateway.token('eve', 'read')}", "Host": socket.gethostname()}
        assert https.get("/v1/jobs", headers=headers).json() == []


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--certificate", "notes"], "no certificate with its key"),
        (["--allow-host", "https://x/"], "is not NAME or NAME:PORT"),
    ],
    ids=str,
)
def test_a_wrong_option_is_named(embedded, flags, says):
    (embedded.folder / "notes").write_text("notes\n")
    assert says in embedded.run("gateway", "--port", 0, *flags, status=2).stderr
