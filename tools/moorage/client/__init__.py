"""The Python client. `docs/client.md` is its manual."""

from moorage.client.asynchronous import AsyncClient
from moorage.client.blocking import Client
from moorage.client.errors import ClientError, HistoryCut, NoAnswer, Rejected, UnknownJob
from moorage.client.requests import JobOptions, Submission
from moorage_log.interface import Denied, LogError
from moorage_log.security import Security

__all__ = [
    "AsyncClient",
    "Client",
    "ClientError",
    "Denied",
    "HistoryCut",
    "JobOptions",
    "LogError",
    "NoAnswer",
    "Rejected",
    "Security",
    "Submission",
    "UnknownJob",
]
