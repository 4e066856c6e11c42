"""What both logs promise. `tests/log/` holds them to it with one suite."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from moorage_schemas import limits
from moorage_schemas.topics import INPUTS, Topic

READ_RECORDS = limits.INPUTS_PER_STEP  # the most that one read returns
READ_BYTES = 4 * 1024 * 1024  # a read ends with the record that reaches this

INPUT_RECORD_BYTES = 1_000_000  # well above an event's limit, and within what a broker takes by default
OUTPUT_RECORD_BYTES = limits.RECORD_BYTES - 1024  # the rest is for the batch around the record


class Record(NamedTuple):
    topic: Topic
    offset: int  # rises within a topic, with gaps
    key: bytes | None
    value: bytes  # empty for a record without a value


class Outgoing(NamedTuple):
    topic: Topic
    key: bytes | None
    value: bytes


class LogError(Exception):
    """Its message names the log, the cause and the way out, in a line or two."""


class BadAddress(LogError):
    """The value of `--log` or `--cluster` cannot name a log."""


class BadSecurity(BadAddress):
    """The settings of TLS or SASL contradict each other, or name a file that cannot be used."""


class Denied(LogError):
    """The brokers or the gateway refuse our credentials or the request, or we do not trust their certificate."""


class Refusal(NamedTuple):
    reason: str
    message: str


class Refused(Denied):
    """A gateway did not store these records of an append, by their place in it. It stored the others."""

    def __init__(self, refusals: dict[int, Refusal]) -> None:
        super().__init__(refusals)
        self.refusals = refusals

    def __str__(self) -> str:
        place, first = min(self.refusals.items())
        more = f", and {len(self.refusals) - 1:,} more" if len(self.refusals) > 1 else ""
        return f"the gateway refused event {place + 1}{more}, and stored the others: {first.message}"


class Unreachable(LogError):
    """Nothing answers at the address, or the file is locked for too long."""


class Unsafe(LogError):
    """The log is set up in a way that could lose or reorder records, or is not ours."""


class DiskFault(LogError):
    """The disk of the file is full, or fails."""


class Fenced(LogError):
    """A newer writer has taken over."""


class TooLarge(LogError):
    """A record is larger than its topic takes."""


class OutOfRange(Unsafe):
    """A reader's offset is not in the topic: retention has cut the topic, or it was made anew."""


def check_sizes(records: Sequence[Outgoing]) -> None:
    """Raise `TooLarge` before anything is stored, so that both logs take the same records."""
    for topic, key, value in records:
        size = len(key or b"") + len(value)
        limit = INPUT_RECORD_BYTES if topic in INPUTS else OUTPUT_RECORD_BYTES
        if size > limit:
            raise TooLarge(f"a record of {size:,} bytes is too large for the {topic} topic, which takes {limit:,}")


class Reader(Protocol):
    """Committed records of one topic, in order."""

    @property
    def position(self) -> int:
        """Everything below this offset has been returned. It reaches `Log.end`, gaps or not."""

    async def read(self, timeout: float) -> list[Record]:
        """The next records, as soon as there are any. Empty after `timeout` seconds, or on passing a gap.

        Cancelling a read loses nothing. Raises `OutOfRange` rather than skip records that are gone.
        """

    async def close(self) -> None: ...


class Writer(Protocol):
    """The one writer of the output topics."""

    async def commit(self, records: Sequence[Outgoing]) -> None:
        """Store all of the records or none. After an error it is unknown which, and the writer is spent.

        On the snapshots topic each record needs a key. Sooner or later it takes the place of the earlier ones with that
        key, and if its value is empty, it then goes too.
        """

    async def close(self) -> None: ...


class Log(Protocol):
    """One cluster's topics. `moorage_log.address.open_log` makes one."""

    @property
    def address(self) -> str:
        """The value of `--log` that leads here."""

    @property
    def cluster(self) -> str: ...

    async def prepare(self) -> None:
        """Create the topics that are missing, and raise `Unsafe` for one that is set up wrongly."""

    async def append(self, records: Sequence[Outgoing]) -> list[int]:
        """Store input records durably, in order within each topic, and return their offsets."""

    async def start(self, topic: Topic) -> int:
        """The lowest offset that can still be read."""

    async def end(self, topic: Topic) -> int:
        """An offset above all that is committed now, and not above anything committed later."""

    async def reader(self, topic: Topic, offset: int) -> Reader:
        """Read from this offset on. A topic that does not exist yet reads as empty."""

    async def writer(self) -> Writer:
        """Fence every earlier writer. Afterwards `end` covers all that they committed."""

    async def close(self) -> None: ...
