"""Tokens, and the file that has their hashes: one JSON object a line."""

import fcntl
import hashlib
import hmac
import json
import os
import secrets
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from moorage_gateway.options import BadOption
from moorage_schemas import limits

_PREFIX = "moorage"  # so that a scanner for leaked secrets can know one


class Role(StrEnum):
    """Each may do all that those before it may."""

    READ = "read"
    SUBMIT = "submit"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Caller(NamedTuple):
    user: str | None  # None without a token
    role: Role

    @property
    def is_admin(self) -> bool:
        return self.role is Role.ADMIN

    def owns(self, user: str | None) -> bool:
        """Whether it may see what is private to a job of this user."""
        return self.is_admin or (user is not None and user == self.user)


class Token(NamedTuple):
    id: str  # the public part of its text
    user: str
    role: Role
    created: int  # seconds since the epoch
    expires: int | None
    sha256: str  # It has 256 random bits, so a slow hash would add nothing.

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_state_path("moorage", appauthor=False) / "tokens.jsonl"


def new_token(user: str, role: Role, lifetime: float | None = None) -> tuple[str, Token]:
    """Its text, and what is stored of it."""
    id, now = secrets.token_hex(4), time.time()
    text = f"{_PREFIX}_{id}_{secrets.token_hex(32)}"
    return text, Token(id, user, role, int(now), None if lifetime is None else int(now + lifetime), _hash(text))


def caller_with(text: str, tokens: dict[str, Token]) -> Caller | None:
    token = tokens.get(text.removeprefix(f"{_PREFIX}_").partition("_")[0])
    if token and hmac.compare_digest(token.sha256.encode(), _hash(text).encode()) and not token.has_expired:
        return Caller(token.user, token.role)
    return None


def read_tokens(path: Path) -> dict[str, Token]:
    """By id. A file that does not exist has none."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_mode & (stat.S_IWGRP | stat.S_IWOTH):
                raise BadOption(f"{path}: others can write this file, and so make tokens; run chmod 600 on it")
            content = file.read(limits.TOKEN_FILE_BYTES + 1)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise BadOption(f"{path}: cannot read the tokens: {error.strerror}") from None
    if len(content) > limits.TOKEN_FILE_BYTES:
        raise BadOption(f"{path}: too large for a file of tokens; the limit is {limits.TOKEN_FILE_BYTES:,} bytes")
    lines = enumerate(content.split(b"\n"), 1)
    return {
        token.id: token for token in (_token_in(line, f"{path}:{number}") for number, line in lines if line.strip())
    }


@contextmanager
def changing(path: Path) -> Iterator[dict[str, Token]]:
    """The tokens, locked against other changes, and stored again if they were changed."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The file itself is replaced, so it cannot hold the lock.
    with open(f"{path}.lock", "ab", opener=partial(os.open, mode=0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = read_tokens(path)
        yield (tokens := dict(before))
        if tokens != before:
            content = "".join(json.dumps(token._asdict()) + "\n" for token in tokens.values())
            if len(content) > limits.TOKEN_FILE_BYTES:
                raise BadOption(f"{path}: the file is full at {limits.TOKEN_FILE_BYTES:,} bytes; revoke some tokens")
            _replace(path, content, like=path if path.exists() else None)


def lasting_admin_token(path: Path, user: str) -> str:
    """The one that `moorage up` prints. Its text is kept beside the file of tokens, until it is revoked."""
    kept = path.with_name(f"{path.name}.admin")
    with changing(path) as tokens:
        with suppress(FileNotFoundError):
            text = kept.read_text(errors="replace").strip()
            if caller_with(text, tokens) == Caller(user, Role.ADMIN):
                return text
        text, token = new_token(user, Role.ADMIN)
        tokens[token.id] = token
        _replace(kept, text + "\n")
        return text


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _token_in(line: bytes, place: str) -> Token:
    from moorage_schemas.fields import check_name

    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {
                "id": str(id),
                "user": str(user),
                "role": str(role),
                "created": int(created),
                "expires": int() | None as expires,
                "sha256": str(sha256),
            } if sha256.isascii():
                return Token(id, check_name(user), Role(role), created, expires, sha256)
    raise BadOption(f"{place}: this is no line that `moorage token create` writes; mend or remove it")


def _replace(path: Path, content: str, like: Path | None = None) -> None:
    """A reader sees the old file or the new. It is its owner's alone, unless it is `like` one that is not."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w") as file:
            if like:  # as when root adds a token to the file of the gateway's user
                old = like.stat()
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
