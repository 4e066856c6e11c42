"""Which job the engine was considering when it raised.

The traceback tells, so that deciding pays nothing for it, and a new rule cannot forget to.
"""

import inspect
import traceback
from pathlib import Path

from moorage_engine import facts
from moorage_engine.state import Job


def job_behind(error: BaseException) -> str | None:
    """The first job that a call was given, from the outside in. Those further in are its victims and rivals."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        call = inspect.getargvalues(frame)
        # Only arguments: a loop's variable may be left over from a job that is done with.
        unnamed = call.locals.get(call.varargs, ()) if call.varargs else ()
        for argument in (*map(call.locals.get, call.args), *unnamed):
            if isinstance(argument, facts.JobDecision):
                return argument.job
            if isinstance(job := getattr(argument, "job", argument), Job):
                return job.name
    return None


def place_of(error: BaseException) -> str:
    """Without the error's own text, which could be of any length and hold another job's environment."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return f"{type(error).__name__} at {Path(frame.f_code.co_filename).name}:{line}"
