"""The schemas of responses, for the OpenAPI document. A test holds real responses to them, key for key."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from moorage_gateway.tokens import Role

Amounts = dict[str, float]
Counts = dict[str, int]
State = Literal["waiting", "starting", "running", "stopping", "finished"]


class Model(BaseModel):
    # Later releases add keys.
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Health(Model):
    ok: Literal[True]


class WhoAmI(Model):
    user: str | None
    """Null without a token."""
    role: Role
    cluster: str
    read_only: bool
    """Whether the gateway serves an exported journal."""
    version: str


class Stored(Model):
    id: str
    """The accept or reject will carry it. To send the event again safely, give it this id."""


class Submitted(Model):
    job: str
    uid: int
    step: int
    time: float
    """When it was accepted, in seconds since the epoch."""
    submission: dict[str, Any]
    """The job.submitted, with its defaults filled in and the job's `run` laid into each group's."""
    env_hidden: bool
    """Whether a `run.env` was left out, since the caller is neither the job's user nor an admin."""


class Job(Model):
    job: str


class Node(Model):
    node: str


class Queue(Model):
    queue: str


class Explanation(Model):
    job: str


class Demand(Model):
    pass


class DryRun(Model):
    pass
