"""Sending one event from the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moorage_schemas.decisions import Accept


def send_event(event: dict[str, Any], log: str | None, cluster: str, timeout: float) -> "Accept":
    """Wait for the answer. A rejection ends the command with status 1, and no answer in time with status 3."""
    import asyncio

    from moorage.client import AsyncClient

    async def send() -> "Accept":
        async with AsyncClient(log, cluster, timeout=timeout) as client:
            return await client.send({name: value for name, value in event.items() if value is not None})

    return asyncio.run(send())
