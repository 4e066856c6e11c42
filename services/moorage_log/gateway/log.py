"""A cluster's topics through its gateway, behind the log's interface. The token's role says which are open."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import orjson

from moorage_log.gateway.connection import ANSWER_SECONDS, Connection
from moorage_log.gateway.errors import Declined
from moorage_log.gateway.url import GatewayUrl
from moorage_log.interface import (
    BadAddress,
    LogError,
    Outgoing,
    Reader,
    Record,
    Refusal,
    Refused,
    Unreachable,
    check_sizes,
)
from moorage_log.security import Security
from moorage_schemas import limits
from moorage_schemas.topics import Topic

DEFAULT_CLUSTER = "moorage"

_APPEND_BYTES = 1_000_000  # A proxy in front of a gateway often takes no more than 1 MiB.
_POSTED = ("dry-run", "output")
_QUESTION_SECONDS = 600.0  # One about the past may have to read the whole journal.


class GatewayLog:
    def __init__(self, url: GatewayUrl, cluster: str, security: Security) -> None:
        """The default cluster stands for whichever the gateway serves."""
        self.address = url.address
        self.cluster = cluster
        self._connection = Connection(url, security)
        self._takes_any_cluster = cluster == DEFAULT_CLUSTER
        self._is_checked = False

    async def ask(self, question: str, **parameters: Any) -> Any:
        """The JSON value that `moorage_views.questions` gives. Raises `Declined` where those raise."""
        if question not in _POSTED:
            return await self.request(question, parameters, seconds=_QUESTION_SECONDS)
        try:
            body = orjson.dumps({name: value for name, value in parameters.items() if value is not None})
        except orjson.JSONEncodeError as error:
            raise Declined(f"the request is not JSON: {error}") from None
        return await self.request(question, {}, body, _QUESTION_SECONDS)

    async def request(
        self, path: str, query: Mapping[str, Any], body: bytes | None = None, seconds: float = ANSWER_SECONDS
    ) -> Any:
        try:
            if not self._is_checked:
                await self._check_cluster()
            return await self._connection.request(path, query, body, seconds)
        except Unreachable:
            self._is_checked = False  # What comes back at this address may serve another cluster.
            raise

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        """Each record is an event, and goes to the topic of its type. Raises `Refused` for those that may not."""
        check_sizes(records)
        results = []
        for events in _requests([b64encode(record.value).decode() for record in records]):
            results += await self.request("log", {}, orjson.dumps(events))
        refusals = {
            place: Refusal(result["reason"], result["error"])
            for place, result in enumerate(results)
            if "error" in result
        }
        if refusals:
            raise Refused(refusals)
        return [result["offset"] for result in results]

    async def start(self, topic: Topic) -> int:
        return int((await self.request(f"log/{topic}/start", {}))["offset"])

    async def end(self, topic: Topic) -> int:
        return int((await self.request(f"log/{topic}/end", {}))["offset"])

    async def reader(self, topic: Topic, offset: int) -> Reader:
        return _Reader(self, topic, offset)

    async def prepare(self) -> NoReturn:
        raise BadAddress(f"{self.address} is a gateway, and a scheduler needs the log itself")

    async def writer(self) -> NoReturn:
        await self.prepare()

    async def close(self) -> None:
        await self._connection.close()

    async def _check_cluster(self) -> None:
        answer = None
        with suppress(Declined):  # of a path that has no gateway
            answer = await self._connection.request("log", {})
        match answer:
            case {"cluster": str(cluster)} if self._takes_any_cluster or cluster == self.cluster:
                self.cluster, self._takes_any_cluster, self._is_checked = cluster, False, True
            case {"cluster": str(cluster)}:
                raise BadAddress(
                    f"the gateway at {self.address} serves the cluster {cluster}, not {self.cluster}; "
                    "leave out --cluster and MOORAGE_CLUSTER, or give that cluster's gateway"
                )
            case _:
                raise LogError(f"{self.address} answers, but not as a gateway does")


class _Reader:
    """Each read is a request that names its offset, so any gateway can answer it, also one that has just started."""

    def __init__(self, log: GatewayLog, topic: Topic, offset: int) -> None:
        self.position = offset
        self._log = log
        self._topic = topic
        self._is_idle = False
        self._waiting: asyncio.Task[Any] | None = None

    async def read(self, timeout: float) -> list[Record]:
        deadline, before = time.monotonic() + timeout, self.position
        while True:
            answer = await self._answer_within(max(deadline - time.monotonic(), 0))
            if answer is None:
                return []
            self.position = answer["position"]
            self._is_idle = self.position == before
            if not self._is_idle or time.monotonic() >= deadline:
                return [
                    Record(self._topic, offset, None if key is None else b64decode(key), b64decode(value))
                    for offset, key, value in answer["records"]
                ]

    async def close(self) -> None:
        if (waiting := self._waiting) is not None:
            self._waiting = None
            waiting.cancel()
            await asyncio.gather(waiting, return_exceptions=True)

    async def _answer_within(self, seconds: float) -> Any:
        """On an idle topic one request serves many reads, or each follower would cost the gateway one a second."""
        if not self._is_idle:
            return await self._request(min(seconds, limits.READ_WAIT_SECONDS))
        waiting = self._waiting = self._waiting or asyncio.create_task(self._request(limits.READ_WAIT_SECONDS))
        await asyncio.wait([waiting], timeout=seconds)
        if not waiting.done():
            return None
        self._waiting, self._is_idle = None, False  # After an error, only an answer shows that the gateway is back.
        return waiting.result()

    async def _request(self, wait: float) -> Any:
        return await self._log.request(f"log/{self._topic}", {"offset": self.position, "wait": f"{wait:.3f}"})


def _requests(events: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for event in events:
        if batch and (len(batch) == limits.EVENTS_PER_APPEND or size + len(event) > _APPEND_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(event)
        size += len(event)
    if batch:
        yield batch
