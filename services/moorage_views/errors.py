"""Why a question has no answer."""


class NotFound(Exception):
    """What was asked about is not in the journal."""


class BadQuestion(Exception):
    """A parameter cannot be understood."""


class Unavailable(Exception):
    """Working out the answer failed, or took too long."""
