"""How a command ends: every expected error becomes a line or two on standard error, and an exit status."""

import os
import sys
from enum import IntEnum

import typer

from moorage.cli.output import note


class Status(IntEnum):
    DONE = 0
    FAILED = 1  # also rejected, or not verified
    USAGE = 2  # also unreadable input
    NO_ANSWER = 3
    INTERRUPTED = 130  # 128 + SIGINT, as in a shell
    BROKEN_PIPE = 141  # 128 + SIGPIPE


class Failure(Exception):
    """Ends the command with this message and exit status."""

    def __init__(self, message: str, status: int = Status.FAILED) -> None:
        super().__init__(message)
        self.status = status


def run_to_status(app: typer.Typer, arguments: list[str]) -> int:
    try:
        status = _invoke(app, arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.BROKEN_PIPE
    except KeyboardInterrupt:
        note("moorage: interrupted")
        return Status.INTERRUPTED
    except Exception as error:
        if (failure := _as_failure(error)) is None:
            raise
        note(f"moorage: {failure}")
        return failure.status
    return status


def _invoke(app: typer.Typer, arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    try:
        with command.make_context("moorage", arguments) as context:
            command.invoke(context)
    except typer.Exit as end:
        return end.exit_code
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):  # A bare group of commands answers with its help.
            note(message)
            return Status.USAGE
        place = getattr(getattr(error, "ctx", None), "command_path", "moorage")
        raise Failure(f"{message}\nSee `{place} --help`.", Status.USAGE) from None
    return Status.DONE


def _as_failure(error: Exception) -> Failure | None:
    """None for an error that is a fault in Moorage, whose traceback is the most useful thing to show."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, ExceptionGroup):
        return _as_failure(error.exceptions[0])
    if isinstance(error, MemoryError):
        return Failure("out of memory; give it less input at a time, or allow it more memory")
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return Failure(f"{place}{error.strerror or error}", Status.USAGE if error.filename else Status.FAILED)
    for module, name, status in _STATUS_OF_ERRORS:
        # An error cannot come from a module that was never loaded.
        if module in sys.modules and isinstance(error, getattr(sys.modules[module], name)):
            return Failure(str(error), status)
    return None


_STATUS_OF_ERRORS = (
    ("moorage_log.interface", "BadAddress", Status.USAGE),
    ("moorage_log.gateway.errors", "BadRequest", Status.USAGE),
    ("moorage_log.interface", "Unreachable", Status.NO_ANSWER),
    ("moorage_log.interface", "LogError", Status.FAILED),
    ("moorage_journal.chain", "JournalError", Status.FAILED),
    ("moorage_journal.moments", "BadMoment", Status.USAGE),
    ("moorage_views.errors", "BadQuestion", Status.USAGE),
    ("moorage_views.errors", "NotFound", Status.FAILED),
    ("moorage_views.errors", "Unavailable", Status.NO_ANSWER),
    ("moorage_scheduler.snapshotting", "BadSetting", Status.USAGE),
    ("moorage_gateway.options", "BadOption", Status.USAGE),
    ("moorage_simulator.text", "UnreadableInput", Status.USAGE),
    ("moorage_executor.errors", "BadNode", Status.USAGE),
    ("moorage_executor.errors", "ExecutorError", Status.FAILED),
    ("moorage.client.errors", "NoAnswer", Status.NO_ANSWER),
    ("moorage.client.errors", "ClientError", Status.FAILED),
)
