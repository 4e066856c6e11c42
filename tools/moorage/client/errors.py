"""What the client raises, beside the log's `LogError`."""


class ClientError(Exception):
    pass


class Rejected(ClientError):
    """The event changed nothing. `reason` is a code of `moorage_schemas.reasons`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"rejected: {self.message}"


class NoAnswer(ClientError):
    """The event is stored, but no scheduler has answered. To send it again safely, give it this `id`."""

    def __init__(self, id: str, timeout: float, place: str) -> None:
        super().__init__(id, timeout, place)
        self.id = id
        self.timeout = timeout
        self.place = place

    def __str__(self) -> str:
        return (
            f"no scheduler answered within {self.timeout:g} s on {self.place}\n"
            "The event is stored, and will be taken up when one runs: `moorage up` or `moorage scheduler` starts it."
        )


class UnknownJob(ClientError):
    """No decision names the job."""


class HistoryCut(ClientError):
    """The broker's retention has deleted decisions that the call needs."""
