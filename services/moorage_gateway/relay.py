"""Asking a node's executor for the output of tasks."""

import asyncio
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress

import httpx

from moorage_engine.facts import NodeSet
from moorage_executor.kubernetes.options import EXECUTOR
from moorage_executor.origin import read_origin
from moorage_executor.output import messages
from moorage_executor.output.pieces import Piece
from moorage_schemas import limits
from moorage_views.answers import Answers

_URL = re.compile(r"http://(?P<host>[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")
_ANSWER_SECONDS = 5.0
_ANSWER_BYTES = 2 * limits.OUTPUT_BYTES  # with base64 and the JSON around it


class Unanswered(Exception):
    """Its message is for the job's owner, and names the cause and the way out."""


class Relay:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._secret = messages.output_secret()
        self._origin: str | None = None
        self._client = httpx.AsyncClient(
            trust_env=False,
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            headers={"Accept-Encoding": "identity"},
            limits=httpx.Limits(max_connections=limits.OUTPUT_TASKS),
        )

    async def read(self, node: str, job: str, uid: int, offsets: Mapping[int, int], most: int) -> dict[int, Piece]:
        """Of the tasks that have a file."""
        spec = self._description_of(node)
        if spec.output is None:
            raise Unanswered(f"the executor of {node} serves no output; it would with --serve-output{_home(spec)}")
        if self._secret is None:
            raise Unanswered(f"the gateway has no {messages.SECRET_VARIABLE}, so it can ask no executor{_home(spec)}")
        self._origin = self._origin or await read_origin(self._answers.log)
        request = messages.Request(
            time=time.time(), origin=str(self._origin), node=node, job=job, uid=uid, offsets=dict(offsets), most=most
        )
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await self._ask(spec.output, request.model_dump_json().encode(), self._secret)
        except Unanswered as error:
            cause = str(error)
        except (TimeoutError, httpx.RequestError):
            cause = "nothing answers; it may be stopped, or listen on loopback alone"
        raise Unanswered(f"cannot ask the executor of {node} at {spec.output}: {cause}{_home(spec)}")

    async def close(self) -> None:
        await self._client.aclose()

    def _description_of(self, node: str) -> NodeSet:
        assert self._answers.present  # It has told which node to ask.
        state = self._answers.present.state
        if (found := state.nodes.get(node) or state.absent_nodes.get(node)) is None:
            raise Unanswered(f"the node {node} was removed long ago")
        return found.spec

    async def _ask(self, url: str, body: bytes, secret: bytes) -> dict[int, Piece]:
        signature = messages.signature(secret, body)
        target = _target(url)
        answer = bytearray()
        async with self._client.stream(
            "POST", target, content=body, headers={messages.SIGNATURE_HEADER: signature}
        ) as response:
            async for chunk in response.aiter_raw():
                answer += chunk
                if len(answer) > _ANSWER_BYTES:
                    break
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise Unanswered(f"it and the gateway differ in their {messages.SECRET_VARIABLE}")
        if not messages.is_signed(response.headers.get(messages.SIGNATURE_HEADER), secret, bytes(answer), signature):
            raise Unanswered("what answers there is no executor of this cluster")
        if not response.is_success:
            raise Unanswered(answer.decode(errors="replace"))
        return messages.load_pieces(bytes(answer))


def _target(url: str) -> httpx.URL:
    """Only the host and the port are the node's to choose."""
    with suppress(httpx.InvalidURL, UnicodeError):
        if (match := _URL.fullmatch(url)) and int(match["port"]) < 65536:
            match["host"].encode("idna")
            return httpx.URL(url + messages.PATH)
    raise Unanswered("that is not http://HOST:PORT")


def _home(spec: NodeSet) -> str:
    """An executor signs its `node.set` with its machine and its state folder."""
    return f". The files are under {spec.by}" if spec.by and ":/" in spec.by and spec.executor != EXECUTOR else ""
