"""A queue's terms: who may use it, and with what priority and time limit. Those of its ancestors hold too."""

from typing import NamedTuple

from moorage_engine import facts
from moorage_engine.accounting import NEVER
from moorage_schemas import limits
from moorage_schemas.reasons import Reason


class Terms(NamedTuple):
    users: frozenset[str] | None = None  # None: anybody
    max_priority: int = limits.PRIORITY
    max_time_limit: int = NEVER
    default_time_limit: int = NEVER

    @property
    def time_limit(self) -> int:
        """Of a job that names none."""
        return min(self.default_time_limit, self.max_time_limit)

    def narrowed_by(self, spec: facts.QueueSet) -> "Terms":
        users = self.users
        if spec.users is not None:
            users = frozenset(spec.users) if users is None else users.intersection(spec.users)
        terms = Terms(
            users,
            self.max_priority if spec.max_priority is None else min(self.max_priority, spec.max_priority),
            min(self.max_time_limit, spec.max_time_limit or NEVER),
            spec.default_time_limit or self.default_time_limit,
        )
        return self if terms == self else terms

    def broken_by(self, user: str | None, priority: int, time_limit: int) -> Reason | None:
        if self.users is not None and user not in self.users:
            return Reason.USER_NOT_ALLOWED
        if priority > self.max_priority:
            return Reason.EXCEEDS_MAX_PRIORITY
        return Reason.EXCEEDS_MAX_TIME_LIMIT if time_limit > self.max_time_limit else None


NO_TERMS = Terms()
