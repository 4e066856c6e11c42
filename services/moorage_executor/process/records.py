"""A task's record: what its keeper has written down, for an executor that was not there to be told.

JSON Lines: the keeper's pid before the launch, the task's after it, and the status at its end. It is not synced, since
a crash of the machine also ends the task. The ledger's format covers it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from moorage_executor.process.ledger import Leader, parsed


class Exit(NamedTuple):
    status: int  # the exit code, or minus the signal
    at: float  # of `uptime`; until then the pid was the task's


@dataclass
class Record:
    keeper: int | None = None
    leader: Leader | None = None
    exit: Exit | None = None


def read_record(path: Path) -> Record:
    record = Record()
    try:
        lines = path.read_bytes().splitlines()
    except OSError:
        return record
    for fact in map(parsed, lines):
        match fact:
            case {"keeper": int(pid)}:
                record.keeper = pid
            case {"pid": int(pid), "born": str(born)}:
                record.leader = Leader(pid, born)
            case {"status": int(status), "at": float(at)}:
                record.exit = Exit(status, at)
    return record
