"""The parameters that several routes take."""

from typing import Annotated

from fastapi import Path, Query

from moorage_schemas import limits

_JOB = "The job's name."

At = Annotated[
    str | None,
    Query(description="A time, a duration before now, or a step. Absent: now.", examples=["-2h", "step:1"]),
]
Uid = Annotated[int | None, Query(ge=0, le=limits.IDENTIFIER, description="Tells the jobs of one name apart.")]
JobInPath = Annotated[str, Path(min_length=1, max_length=limits.NAME_BYTES, description=_JOB)]
JobInQuery = Annotated[str, Query(min_length=1, max_length=limits.NAME_BYTES, description=_JOB)]
