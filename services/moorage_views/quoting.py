"""Every reader sees a rejection, whose message may quote a malformed part of the event, with its `run.env`."""

import re

_ENV_ONWARDS = re.compile(r"""['"]env\\?['"]\s*:.*""", re.DOTALL)  # in a mapping, or in JSON that was given as text


def without_quoted_env(message: str) -> str:
    return _ENV_ONWARDS.sub("...", message)
