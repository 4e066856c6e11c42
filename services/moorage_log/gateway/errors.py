"""What only a gateway can answer."""

from moorage_log.interface import LogError


class Declined(LogError):
    """The gateway answered with an error, which is this one's message."""

    def __init__(self, message: str, status: int = 0, reason: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


class BadRequest(Declined):
    """The caller asked for something that makes no sense."""
