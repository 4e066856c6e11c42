"""The Python client. `docs/client.md` is its manual."""

from moorage.client.asynchronous import AsyncClient
from moorage.client.blocking import Client
from moorage.client.errors import ClientError, HistoryCut, NoAnswer, Rejected, UnknownJob
from moorage.client.requests import JobOptions, Submission
from moorage_log.interface import LogError

__all__ = [
    "AsyncClient",
    "Client",
    "ClientError",
    "HistoryCut",
    "JobOptions",
    "LogError",
    "NoAnswer",
    "Rejected",
    "Submission",
    "UnknownJob",
]
