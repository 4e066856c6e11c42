"""The URL, the token and TLS, against servers that are no gateway."""

import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from moorage_log.address import open_log
from moorage_log.gateway.url import parse_url
from moorage_log.interface import BadAddress, Denied, LogError, Unreachable
from moorage_log.security import Security
from moorage_schemas.topics import Topic

A_GATEWAY = json.dumps({"cluster": "theirs", "offset": 7})


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in "MOORAGE_TOKEN", "MOORAGE_TOKEN_FILE", "NO_PROXY", "no_proxy":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def serve():
    """Starts a server that gives one answer to all, and notes the path and the credentials of each request."""

    def serve(status=200, body=A_GATEWAY, location="", context=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.seen.append((self.path, self.headers["Authorization"]))
                self.send_response(status)
                self.send_header("Location", location)
                self.end_headers()
                self.wfile.write(body.encode())

        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.url = [], f"http{'s' if context else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield serve


async def end_at(url, cluster="moorage", **options):
    log = open_log(url, cluster, **options)
    try:
        return await log.end(Topic.DECISIONS)
    finally:
        await log.close()


def test_the_token_is_the_arguments_or_the_addresses_or_the_environments(monkeypatch, tmp_path):
    (file := tmp_path / "token").write_text("of-file\n")
    monkeypatch.setenv("MOORAGE_TOKEN_FILE", str(file))
    dashboard = "http://localhost:1/#job=a&token=of-url"
    given = [(dashboard, "given"), (dashboard, None), ("http://localhost:1", None)]
    urls = [parse_url(text, token, Security()) for text, token in given]
    assert [url.token for url in urls] == ["given", "of-url", "of-file"]
    assert {url.address for url in urls} == {"http://localhost:1"}
    assert "of-url" not in repr(urls)
    monkeypatch.setenv("MOORAGE_TOKEN", "too")
    with pytest.raises(BadAddress, match="both MOORAGE_TOKEN and MOORAGE_TOKEN_FILE"):
        open_log("http://localhost:1", "moorage")


@pytest.mark.parametrize(
    "address",
    [
        *("http://#token=hush", "http://a:70000/#token=hush", "http://a:0#token=hush", "http://[::1/#token=hush"),
        *("https://a/?token=hush", "https://me:hush@a", "https://a/#token=hush%0Ax", "https://a/#token=hush%C3%A9"),
        *("127.0.0.1:8470/#token=hush", "htp://a/#token=hush", "http://a.example/#token=hush"),
    ],
)
def test_a_bad_address_is_refused_without_its_token(address):
    with pytest.raises(BadAddress) as refusal:
        open_log(address, "moorage")
    assert "hush" not in str(refusal.value)


def test_a_token_leaves_loopback_only_under_tls_unless_that_is_turned_off():
    for host in "localhost", "127.0.0.2", "[::1]":
        assert parse_url(f"http://{host}:1", "t", Security()).token == "t"
    for host in "10.0.0.1", "localhost.example", "127.0.0.1.example":
        with pytest.raises(BadAddress, match="in clear text"):
            parse_url(f"http://{host}", "t", Security())
        assert parse_url(f"http://{host}", "t", Security(tls=False)).token == "t"
        assert parse_url(f"https://{host}", "t", Security()).token == "t"
    with pytest.raises(BadAddress, match="has no TLS"):
        parse_url("http://localhost", None, Security(tls=True))


async def test_requests_go_under_the_urls_path_and_past_any_proxy(serve, monkeypatch):
    server, proxy = serve(), serve()
    for name in "HTTP_PROXY", "http_proxy", "ALL_PROXY":
        monkeypatch.setenv(name, proxy.url)
    assert await end_at(f"{server.url}/behind/", token="t") == 7
    assert server.seen == [("/behind/v1/log", "Bearer t"), ("/behind/v1/log/decisions/end", "Bearer t")]
    assert proxy.seen == []


async def test_a_redirect_is_not_followed(serve):
    elsewhere = serve()
    with pytest.raises(LogError, match="follows no redirect"):
        await end_at(serve(307, "", location=elsewhere.url).url, token="t")
    assert elsewhere.seen == []


async def test_another_cluster_is_an_error_unless_none_was_chosen(serve):
    url = serve().url
    assert await end_at(url, "theirs") == await end_at(url) == 7
    with pytest.raises(BadAddress, match="serves the cluster theirs, not ours"):
        await end_at(url, "ours")


@pytest.mark.parametrize(
    ("status", "body"), [(200, "<html>"), (200, "[]"), (404, '{"detail": "no"}'), (404, '{"error": "no"}'), (500, "")]
)
async def test_another_kind_of_server_is_named_as_such(serve, status, body):
    with pytest.raises(LogError, match="not as a gateway does"):
        await end_at(serve(status, body).url)


async def test_a_closed_port_and_a_proxys_error_are_outages(serve):
    with pytest.raises(Unreachable, match="502 Bad Gateway"):
        await end_at(serve(502, "<html>").url)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="Connection refused"):
            await end_at(f"http://127.0.0.1:{held.getsockname()[1]}")


async def test_a_certificate_is_verified_against_the_authority_given(serve, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = serve(context=context)
    with pytest.raises(Denied, match="is not trusted"):
        await end_at(server.url, token="t", security=Security())
    assert server.seen == []
    assert await end_at(server.url, security=Security(tls_ca_file=tmp_path / "ca.pem")) == 7


def test_a_client_of_another_log_does_not_load_httpx():
    program = "import sys, moorage; moorage.AsyncClient('a', 'b'); sys.exit('httpx' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
