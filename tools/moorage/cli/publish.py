"""`publish`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.options import DEFAULT_CLUSTER, DEFAULT_TIMEOUT, ClusterOption, JsonOption, LogOption, TimeoutOption
from moorage.cli.output import note, print_json, progress

if TYPE_CHECKING:
    from moorage.client import AsyncClient, Rejected
    from moorage_simulator.event_files import FileEvent

_BATCH = 2000


def publish(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE", help="JSON Lines, JSON or YAML. A dash is standard input.")
    ],
    json: JsonOption = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    log: LogOption = None,
    cluster: ClusterOption = DEFAULT_CLUSTER,
) -> None:
    """Send the events in files, each to its topic. They take effect in the order of the files."""
    import asyncio

    from moorage.client import AsyncClient
    from moorage_simulator.event_files import read_events

    events = [event for file in files for event in read_events(file)]  # All first: a bad file publishes nothing.
    events = list(_without_repeats(events))
    tally = _Tally()

    async def run() -> None:
        async with AsyncClient(log, cluster, timeout=timeout) as client:
            with progress("Publishing", len(events)) as show:
                for batch in _batches(events):
                    await (_post if tally.unanswered else _send)(client, batch, tally)
                    show(tally.accepted + len(tally.rejected) + tally.unanswered)
            tally.place = f"{client.log.address}, cluster {client.log.cluster}"

    asyncio.run(run())
    if json:
        print_json({"accepted": tally.accepted, "rejected": tally.rejected, "unanswered": tally.unanswered})
    else:
        print(f"{tally.accepted:,} accepted, {len(tally.rejected):,} rejected")
    if tally.unanswered:
        raise Failure(
            f"no scheduler answered within {timeout:g} s on {tally.place}\n"
            f"Each unanswered event ({tally.unanswered:,}) is stored and will be taken up, in order within its topic.",
            Status.NO_ANSWER,
        )
    if tally.rejected:
        raise typer.Exit(Status.FAILED)


class _Tally:
    def __init__(self) -> None:
        self.accepted = 0
        self.unanswered = 0
        self.rejected: list[dict[str, object]] = []
        self.place = ""

    def reject(self, event: "FileEvent", error: "Rejected") -> None:
        note(f"{event.file}:{event.line}: {error.message}")
        self.rejected.append({"file": event.file, "line": event.line, "reason": error.reason, "message": error.message})


def _without_repeats(events: Sequence["FileEvent"]) -> Iterator["FileEvent"]:
    """The scheduler would drop them in silence, and they would be counted with the answer to the first."""
    firsts: dict[str, FileEvent] = {}
    for event in events:
        event_id = event.data.get("id")
        first = firsts.setdefault(event_id, event) if isinstance(event_id, str) else event
        if first is event:
            yield event
        else:
            note(f"{event.file}:{event.line}: dropped, since it repeats the id of {first.file}:{first.line}")


def _batches(events: Sequence["FileEvent"]) -> Iterator[list["FileEvent"]]:
    """Each is of one topic. The topics have no common order, so a batch is answered before the next is sent."""
    from moorage_schemas.topics import topic_of

    for _, same_topic in groupby(events, lambda event: topic_of(event.data.get("type"))):
        run = list(same_topic)
        for first in range(0, len(run), _BATCH):
            yield run[first : first + _BATCH]


async def _send(client: "AsyncClient", batch: list["FileEvent"], tally: _Tally) -> None:
    import asyncio

    from moorage.client import NoAnswer, Rejected

    answers = await asyncio.gather(*(client.send(event.data) for event in batch), return_exceptions=True)
    for event, answer in zip(batch, answers, strict=True):
        if isinstance(answer, Rejected):
            tally.reject(event, answer)
        elif isinstance(answer, NoAnswer):
            tally.unanswered += 1
        elif isinstance(answer, BaseException):
            raise answer
        else:
            tally.accepted += 1


async def _post(client: "AsyncClient", batch: list["FileEvent"], tally: _Tally) -> None:
    """Nobody answers, so store the events without waiting."""
    from moorage.client import Rejected
    from moorage.client.requests import request_for
    from moorage_log.interface import Refused

    records, sent = [], []
    for event in batch:
        try:
            records.append(request_for(event.data).record)
            sent.append(event)
        except Rejected as error:
            tally.reject(event, error)
    tally.unanswered += len(records)
    try:
        await client.log.append(records)
    except Refused as error:
        tally.unanswered -= len(error.refusals)
        for place, refusal in error.refusals.items():
            tally.reject(sent[place], Rejected(*refusal))
