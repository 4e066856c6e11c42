"""No peer can make the gateway hold more than its limits say."""

import socket
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from moorage_schemas import limits
from tests.gateway.serving import start_gateway
from tests.gateway.test_writes import refusal
from tests.running import DEADLINE, Site
from tests.waiting import wait_until

LARGE_READ = "GET /v1/nodes HTTP/1.1\r\nHost: localhost\r\n\r\n"  # about 9 MB


@contextmanager
def peer(gateway, sends=""):
    """It reads nothing by itself."""
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(DEADLINE)
        connection.connect(("127.0.0.1", urlsplit(gateway.url).port))
        connection.sendall(sends.encode())
        yield connection


def is_held(gateway, connection):
    held = psutil.Process(gateway.background.process.pid).net_connections()
    return any(each.raddr and each.raddr.port == connection.getsockname()[1] for each in held)


def posting(gateway, path, header):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {gateway.token('alice')}\r\n{header}\r\n\r\n"
    )


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A site whose list of nodes is larger than a socket's buffers."""
    folder = tmp_path_factory.mktemp("large")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        scheduler, labels = site.scheduler(), {f"{number:0>250}": "v" * 250 for number in range(250)}
        for number in range(70):
            site.client.send({"type": "node.set", "node": f"n{number}", "resources": {}, "labels": labels})
        scheduler.stop()
        yield site


def limited(site, **lowered):
    return start_gateway(site, prelude=f"from moorage_schemas import limits; vars(limits).update({lowered})")


@pytest.mark.parametrize(("path", "most"), [("/v1/jobs", limits.EVENT_BYTES), ("/v1/log", limits.GATEWAY_BODY_BYTES)])
def test_a_body_past_the_limit_is_refused_before_it_has_ended(gateway, path, most):
    announced = posting(gateway, path, f"Content-Length: {most + 1}")
    endless = posting(gateway, path, "Transfer-Encoding: chunked") + f"{10**12:x}\r\n" + " " * (most + 1)
    for request in announced, endless:
        with peer(gateway, request) as connection:
            assert connection.recv(12) == b"HTTP/1.1 413"


def test_the_peers_longest_behind_are_dropped_and_streams_are_counted(large):
    gateway = limited(large, GATEWAY_UNSENT_BYTES=10**6, GATEWAY_STREAMS=2)
    with peer(gateway, LARGE_READ) as first:
        assert first.recv(12) == b"HTTP/1.1 200"
        assert is_held(gateway, first)
        assert len(gateway.http().get("/v1/nodes").json()) == 70
        wait_until(lambda: not is_held(gateway, first), "the slow peer to be dropped", 15)

    def another_stream():
        return gateway.http().get("/v1/decisions?follow=false")

    with ExitStack() as streams:
        for _ in range(2):
            streams.enter_context(gateway.http().stream("GET", "/v1/decisions"))
        assert refusal(another_stream()) == (503, "busy")
    wait_until(lambda: another_stream().is_success, "the streams to be counted as closed")


def test_a_peer_that_neither_sends_nor_reads_is_dropped_but_not_a_quiet_stream(large):
    gateway = limited(large, GATEWAY_PATIENCE_SECONDS=1).await_readiness()
    with ExitStack() as peers:
        stream = peers.enter_context(peer(gateway, "GET /v1/decisions HTTP/1.1\r\nHost: localhost\r\n\r\n"))
        idle = [peers.enter_context(peer(gateway, sends)) for sends in ("", "GET / HTTP/1.1\r\nHo", LARGE_READ)]
        bodiless = peers.enter_context(peer(gateway, posting(gateway, "/v1/jobs", "Content-Length: 10")))
        assert bodiless.recv(12) == b"HTTP/1.1 408"
        wait_until(lambda: not any(is_held(gateway, each) for each in [*idle, bodiless]), "them to be dropped")
        assert is_held(gateway, stream)
        assert gateway.background.stop() == 0
    assert "Traceback" not in gateway.background.stderr
