"""The user that tasks run as."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Literal, NamedTuple

from moorage_executor.errors import BadNode
from moorage_schemas.values import shown


class Account(NamedTuple):
    name: str
    home: str
    uid: int
    gid: int
    groups: list[int]

    @property
    def variables(self) -> dict[str, str]:
        return {"HOME": self.home, "USER": self.name, "LOGNAME": self.name}

    def may(self, access: Literal["r", "w", "x"], path: Path) -> bool:
        """Asks the kernel, since modes do not tell all."""
        command = ["/bin/sh", "-c", f'test -{access} "$1"', "sh", str(path.absolute())]
        try:
            test = subprocess.run(command, env={}, user=self.uid, group=self.gid, extra_groups=self.groups, check=False)
        except PermissionError:
            raise BadNode(f"--user: cannot become {self.name}; that needs CAP_SETUID and CAP_SETGID") from None
        return test.returncode == 0


def account_for(user: str | None, allow_root: bool, log_address: str) -> Account | None:
    """None if tasks run as the executor does."""
    own = os.geteuid()
    if user is None:
        # Whoever can write an embedded log of root's is root already.
        if own == 0 and log_address.startswith("kafka://") and not allow_root:
            raise BadNode(
                f"whoever can submit a job at {log_address} would run commands as root on this machine\n"
                "Give --user NAME to run tasks as that user, start the executor as another user, or give --allow-root."
            )
        return None
    try:
        entry = pwd.getpwuid(int(user)) if user.isdecimal() else pwd.getpwnam(user)
    except (KeyError, ValueError, OverflowError):
        raise BadNode(f"--user: this machine has no user {shown(user)}") from None
    if entry.pw_uid == own:
        return None
    if own != 0:
        raise BadNode(f"--user: only root can run tasks as {entry.pw_name}; start the executor as root or as that user")
    groups = os.getgrouplist(entry.pw_name, entry.pw_gid)
    return Account(entry.pw_name, entry.pw_dir, entry.pw_uid, entry.pw_gid, groups)
