"""A snapshot's records: the state's items, compressed, cut into parts, and sealed onto the journal's head."""

import gzip
import io
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from moorage_engine.snapshot.capture import capture
from moorage_engine.snapshot.items import Ids
from moorage_engine.snapshot.restore import Restorer
from moorage_engine.state import State
from moorage_journal.chain import Chain, seal_of, sealed
from moorage_journal.codec import decode_item, encode_item
from moorage_journal.history import History
from moorage_schemas import limits
from moorage_schemas.values import held, written

FORMAT = 1
PART_BYTES = 192 * 1024  # before base64. A step may have to wait for the commit of one part.
OPENING = b'{"snapshot":'

_IDS = b'{"type":"%b",' % Ids.type.encode()
_GZIP = 16 + zlib.MAX_WBITS
_ITEMS_IN_A_TURN = 500


class BadSnapshot(Exception):
    """It is passed over: the journal has all that it had."""


class Snapshot(NamedTuple):
    step: int
    time: int
    offsets: dict[str, int]
    head: str
    data: bytes  # gzip of the items, one on each line

    def expect_at(self, chain: Chain) -> None:
        if (self.step, self.time, self.offsets, self.head) != (chain.step, chain.time, chain.offsets, chain.head):
            raise BadSnapshot("it is not of this journal")


def is_part(record: bytes) -> bool:
    return record.startswith(OPENING)


def pack(state: State, chain: Chain) -> list[bytes]:
    """The parts of a snapshot. The state must be the one at the chain's end."""
    compressor = zlib.compressobj(1, wbits=_GZIP)
    data = b"".join([*(compressor.compress(encode_item(item) + b"\n") for item in capture(state)), compressor.flush()])
    starts = range(0, len(data), PART_BYTES)
    frame = {"snapshot": FORMAT, "step": chain.step, "time": written(chain.time), "offsets": chain.offsets}
    parts, previous = [], chain.head
    for number, start in enumerate(starts):
        piece = b64encode(data[start : start + PART_BYTES]).decode()
        body = frame | {"head": chain.head, "part": number, "parts": len(starts), "data": piece}
        part, previous = sealed(previous, orjson.dumps(body)[:-1])
        parts.append(part)
    return parts


def unpack(parts: Sequence[bytes]) -> Snapshot:
    """Checks the parts against each other and the head that they name. Whether the journal has that head is left."""
    if not parts:
        raise BadSnapshot("its parts are gone")
    try:
        first = orjson.loads(parts[0])
        if first["snapshot"] != FORMAT:
            raise BadSnapshot(f"it has format {first['snapshot']!r}, and this release reads format {FORMAT}")
        previous = first["head"]
        for number, part in enumerate(parts):
            if (previous := seal_of(previous, part)) is None:
                raise BadSnapshot(f"its part {number} is damaged or missing")
        if len(parts) != first["parts"]:
            raise BadSnapshot(f"it has {len(parts)} of its {first['parts']} parts")
        data = b"".join(b64decode(orjson.loads(part)["data"]) for part in parts)
        return Snapshot(int(first["step"]), held(first["time"]), dict(first["offsets"]), first["head"], data)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadSnapshot("its part 0 is damaged") from None


def restore_in_turns(snapshot: Snapshot, with_ids: bool = True) -> Iterator[History | None]:
    """Yields None every few milliseconds, so that an event loop can go on, and at last the history."""
    restorer, packed, size = Restorer(), io.BytesIO(snapshot.data), 0
    try:
        with io.BufferedReader(gzip.GzipFile(fileobj=packed)) as lines:
            for number, line in enumerate(iter(lambda: lines.readline(limits.LINE_BYTES), b""), 1):
                if (size := size + len(line)) > limits.GZIP_RATIO * packed.tell():  # `pack` reaches 230 at most.
                    raise BadSnapshot(f"it unpacks to more than {limits.GZIP_RATIO} times its size")
                if with_ids or not line.startswith(_IDS):
                    restorer.take(decode_item(line))
                if not number % _ITEMS_IN_A_TURN:
                    yield None
        history = History(restorer.finish(snapshot.step, snapshot.time))
    except BadSnapshot:
        raise
    except Exception as error:  # Under sound seals it can hold anything, such as a newer release's fields.
        raise BadSnapshot(f"it holds what this release cannot read: {error!r}") from None
    chain = history.chain
    chain.step, chain.time, chain.head = snapshot.step, snapshot.time, snapshot.head
    chain.offsets = history.offsets = snapshot.offsets
    yield history


def restore(snapshot: Snapshot) -> History:
    return next(filter(None, restore_in_turns(snapshot)))
