"""Work that changes a view, or takes long, runs in a fork: the kernel's copy of the state is exact, and nearly free."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import orjson

from moorage_scheduler.forking import Fork, ForkFailed
from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.errors import Unavailable
from moorage_views.view import View

Json = TypeVar("Json")

_AT_ONCE = 2
_LINE_BYTES = 1024 * 1024

_turns: WeakKeyDictionary[Answers, asyncio.Semaphore] = WeakKeyDictionary()


async def on_a_copy(answers: Answers, at: str | None, work: Callable[[View], Json]) -> Json:
    """The loop runs on meanwhile. As in any `Fork`, the work must take no lock, and log nothing."""
    async with _turns.setdefault(answers, asyncio.Semaphore(_AT_ONCE)):
        view = await answers.view(at)
        try:
            fork = Fork(lambda: _lines(work(view)))
        except OSError as error:
            raise Unavailable(f"cannot copy the cluster's state: {error.strerror}") from None
        try:
            lines = await asyncio.wait_for(fork.lines(), limits.FORECAST_SECONDS)
        except TimeoutError:
            raise Unavailable(f"no answer was found within {limits.FORECAST_SECONDS} seconds") from None
        except ForkFailed as error:
            raise Unavailable(f"the work on a copy of the cluster's state ended early: {error}") from None
        finally:
            await fork.close()
    answer: Json = orjson.loads(b"".join(lines))
    return answer


def and_undo(work: Callable[[], Json]) -> Json:
    """Within work on a copy: the result of some more, with none of its changes."""
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        try:
            ours.close()
            threading.Thread(target=_end_with_the_parent, args=(theirs,)).start()
            theirs.sendall(orjson.dumps(_outcome_of(work)))
        finally:
            os._exit(0)
    theirs.close()
    with ours, ours.makefile("rb") as stream:
        written = stream.read()
    if os.waitpid(child, 0)[1] or not written:
        raise ForkFailed("its process was killed")
    outcome = orjson.loads(written)
    if "error" in outcome:
        raise ForkFailed(outcome["error"])
    result: Json = outcome["result"]
    return result


def _end_with_the_parent(link: socket.socket) -> None:
    with suppress(OSError):
        link.recv(1)
    os._exit(1)


def _outcome_of(work: Callable[[], object]) -> dict[str, Any]:
    try:
        return {"result": work()}
    except Exception as error:
        return {"error": ascii(error)}


def _lines(value: object) -> Iterator[bytes]:
    text = orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS)
    return (text[start : start + _LINE_BYTES] for start in range(0, len(text), _LINE_BYTES))
