"""The gateway's relay and the executor's server, against each other."""

import os
import socket
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx
import pytest

from moorage_engine import facts
from moorage_engine.apply import apply
from moorage_engine.state import State
from moorage_executor.errors import BadNode
from moorage_executor.output import messages
from moorage_executor.output.listening import listen
from moorage_executor.output.server import in_files
from moorage_executor.process.credentials import credential_files
from moorage_executor.process.folder import Folder
from moorage_gateway import relay as relaying
from moorage_gateway.relay import Relay, Unanswered
from moorage_log.interface import BadSecurity
from moorage_schemas import limits
from tests.waiting import wait_until

SECRET = "the secret that both have"


@pytest.fixture
def node(tmp_path, monkeypatch):
    """Serves the output of n1."""
    monkeypatch.setenv(messages.SECRET_VARIABLE, SECRET)
    folder = Folder(tmp_path, "origin")
    folder.create()
    server, url = listen("0", "n1", "not.used")
    with server.serving("origin", in_files(folder.log)):
        yield SimpleNamespace(url=url, port=server.port, log=lambda task: folder.log(task, "job", 1))


@pytest.fixture
def read(monkeypatch):
    async def origin(_):
        return "origin"

    monkeypatch.setattr(relaying, "read_origin", origin)

    async def read(url, offsets, node="n1", job="job", most=100):
        state = State()
        apply(state, facts.NodeSet(node=node, resources={}, labels={}, taints=[], output=url))
        relay = Relay(SimpleNamespace(log=None, present=SimpleNamespace(state=state)))
        try:
            return await relay.read(node, job, 1, offsets, most)
        finally:
            await relay.close()

    return read


async def test_output_is_read_from_an_offset_or_anew_after_a_truncation(node, read):
    for task in 1, 2, 3:
        node.log(task).write_bytes(b"\xff\x00 bytes")
    pieces = await read(node.url, {1: 0, 2: 8, 3: 9, 4: 0}, most=4)
    assert pieces == {1: (0, 8, b"\xff\x00 b"), 2: (8, 8, b""), 3: (0, 8, b"\xff\x00 b")}


async def test_one_answer_is_bounded(node, read):
    for task in 1, 2:
        node.log(task).write_bytes(b"x" * limits.OUTPUT_BYTES)
    pieces = await read(node.url, {1: 0, 2: 0}, most=limits.OUTPUT_BYTES)
    assert sum(len(piece.data) for piece in pieces.values()) == limits.OUTPUT_BYTES


async def test_only_plain_files_of_that_job_are_served(node, read, tmp_path):
    (tmp_path / "private").write_text("private")
    node.log(1).symlink_to(tmp_path / "private")
    os.mkfifo(node.log(2))
    node.log(3).mkdir()
    node.log(4).write_text("output")
    assert list(await read(node.url, dict.fromkeys(range(1, 5), 0))) == [4]
    assert await read(node.url, {4: 0}, job="../../private") == {}


async def test_each_way_to_miss_the_executor_is_named(node, read, monkeypatch):
    async def fails(cause, url=node.url, **options):
        with pytest.raises(Unanswered, match=cause):
            await read(url, {1: 0}, **options)

    await fails("another node or cluster", node="n2")
    await fails("--serve-output", None)
    for url in "http://127.0.0.1:99999", "http://[:]:1", "http://a..b:1", f"{node.url}/other", "file:///private":
        await fails("is not http://HOST:PORT", url)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        await fails("nothing answers", f"http://127.0.0.1:{held.getsockname()[1]}")
    monkeypatch.setattr(relaying, "time", SimpleNamespace(time=lambda: time.time() - 400))
    await fails("clock")
    monkeypatch.setenv(messages.SECRET_VARIABLE, "not the secret that both have")
    await fails("differ in their MOORAGE_OUTPUT_SECRET")
    monkeypatch.delenv(messages.SECRET_VARIABLE)
    await fails("has no MOORAGE_OUTPUT_SECRET")


async def test_a_false_place_learns_no_secret_and_its_answer_is_not_relayed(node, read):
    heard = []

    class Impostor(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(f"{self.path} {self.headers} {self.rfile.read(int(self.headers['Content-Length']))}")
            self.send_response(200)
            self.send_header(messages.SIGNATURE_HEADER, self.headers[messages.SIGNATURE_HEADER])
            self.end_headers()
            self.wfile.write(b'[[1, 0, 3, "bGll"]]')

    with HTTPServer(("127.0.0.1", 0), Impostor) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(Unanswered, match="no executor of this cluster"):
            await read(f"http://127.0.0.1:{server.server_port}", {1: 0})
    assert heard[0].startswith("/v1/output ")
    assert SECRET not in heard[0]


def test_a_caller_without_the_secret_gets_nothing(node):
    node.log(1).write_text("printed")
    request = messages.Request(time=time.time(), origin="origin", node="n1", job="job", uid=1, offsets={1: 0}, most=9)
    body = request.model_dump_json().encode()
    signed = {messages.SIGNATURE_HEADER: messages.signature(SECRET.encode(), body)}
    with httpx.Client(base_url=node.url, trust_env=False) as http:
        assert (
            messages.load_pieces(http.post(messages.PATH, content=body, headers=signed).content)[1].data == b"printed"
        )
        assert http.post(messages.PATH, content=body).status_code == 401
        assert http.post(messages.PATH, content=body.replace(b"9", b"8"), headers=signed).status_code == 401
        assert http.post(messages.PATH, content=body, headers={messages.SIGNATURE_HEADER: b"\xff"}).status_code == 401
        assert http.get(f"/origin/logs/{node.log(1).name}").status_code == 501


def test_idle_callers_hold_a_bounded_number_of_connections(node):
    def is_answered():
        try:
            return httpx.post(node.url, trust_env=False, verify=False).status_code == 404
        except httpx.TransportError:
            return False

    with ExitStack() as held:
        for _ in range(limits.OUTPUT_CONNECTIONS):
            held.enter_context(socket.create_connection(("127.0.0.1", node.port)))
        assert not is_answered()
    wait_until(is_answered, "the server to answer again")


def test_bad_settings_are_refused_at_the_start(node, monkeypatch, tmp_path):
    assert node.url.startswith("http://127.0.0.1:")
    for place in "", "host", "70000", "::1:80", "127.0.0.1:":
        with pytest.raises(BadNode, match="is not PORT or HOST:PORT"):
            listen(place, "n1", "a")
    with pytest.raises(BadNode, match="Address already in use"):
        listen(str(node.port), "n1", "a")
    monkeypatch.setenv(messages.SECRET_VARIABLE, "short")
    with pytest.raises(BadSecurity, match="shorter than 16 bytes"):
        listen("0", "n1", "a")
    monkeypatch.delenv(messages.SECRET_VARIABLE)
    with pytest.raises(BadNode, match="needs MOORAGE_OUTPUT_SECRET"):
        listen("0", "n1", "a")


def test_the_files_of_the_secret_and_of_a_token_count_as_the_executors_own():
    files = {"MOORAGE_OUTPUT_SECRET_FILE": "secret", "MOORAGE_TOKEN_FILE": "token"}
    assert credential_files(files).keys() == files.keys()
