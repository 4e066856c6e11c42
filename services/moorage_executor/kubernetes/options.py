"""What the executor is told, and what it writes on pods."""

import re
from dataclasses import dataclass
from pathlib import Path

from moorage_executor.errors import BadNode
from moorage_schemas.values import shown

EXECUTOR = "kubernetes"  # One identity for all starts, so that each takes over from the last at once.
SCHEDULER_NAME = "moorage"

# A pod that is a task says all that an executor needs to adopt it in these annotations. They are a stored format.
ORIGIN = "moorage/origin"
TASK = "moorage/task"
JOB = "moorage/job"
UID = "moorage/uid"
GRACE = "moorage/grace"
SIZE = "moorage/size"  # only on the pods that the executor made

_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True)
class Options:
    kubeconfig: Path | None
    namespaces: list[str]
    flavor_label: str
    keep_finished: float
    patience: float  # for an image or a Secret
    output: str | None = None  # the URL at which it serves the logs of pods

    def __post_init__(self) -> None:
        if bad := [name for name in self.namespaces if not _NAMESPACE.fullmatch(name)]:
            raise BadNode(f"--namespace: {shown(bad[0])} must be of small letters, digits and dashes")
