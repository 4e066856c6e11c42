"""All producers share the ids of events, and a repeat is dropped. So a submitter who could guess another's next id
could suppress that event. An id that can be guessed is therefore stored with a mark of its user."""

import hashlib
import re

from moorage_gateway.tokens import Caller

_RANDOM_UUID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}", re.IGNORECASE)


def mark_of(caller: Caller) -> str:
    """Admins share their ids with those who write to the log itself."""
    return "" if caller.is_admin or caller.user is None else "~" + hashlib.sha256(caller.user.encode()).hexdigest()[:16]


def stored_id(id: str, caller: Caller) -> str:
    return id if _RANDOM_UUID.fullmatch(id) else id + mark_of(caller)


def given_id(stored: str, caller: Caller) -> str:
    return stored.removesuffix(mark_of(caller))
