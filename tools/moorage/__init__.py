"""Moorage: an event-sourced scheduler for shared GPU and batch clusters."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moorage.client import (
        AsyncClient,
        Client,
        ClientError,
        Denied,
        HistoryCut,
        LogError,
        NoAnswer,
        Rejected,
        Security,
        Submission,
        UnknownJob,
    )

__all__ = [
    "AsyncClient",
    "Client",
    "ClientError",
    "Denied",
    "HistoryCut",
    "LogError",
    "NoAnswer",
    "Rejected",
    "Security",
    "Submission",
    "UnknownJob",
]

if not TYPE_CHECKING:  # A type checker would take any misspelt name for valid.

    def __getattr__(name: str) -> object:
        # The command line is in this package too, and must not wait for asyncio and pydantic to load.
        if name not in __all__:
            raise AttributeError(f"module 'moorage' has no attribute {name!r}")
        from moorage import client

        return getattr(client, name)
