"""What all commands share: help, options, errors and output."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from moorage.cli.output import print_table

HEAVY = {"aiokafka", "asyncio", "faust", "psutil", "pydantic", "pydantic_core", "rich", "ruamel", "structlog"}


def on_a_terminal(site, *arguments, until=None):
    """What the command shows there. It gets Ctrl-C once it has shown `until`."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "moorage", *arguments]
    environment = site.environment | {"TERM": "xterm"}
    with subprocess.Popen(command, env=environment, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other side has closed.
            while chunk := os.read(ours, 65536):
                shown += chunk
                if until and until.encode() in shown:
                    process.send_signal(signal.SIGINT)
                    until = None
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def test_help_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "moorage", "--help"], capture_output=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0
    assert b"submit" in done.stdout
    assert "typer" in loaded
    assert loaded & HEAVY == set()


def test_the_version_is_printed(embedded):
    assert embedded.run("--version").stdout.startswith("moorage 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sumbit"], "Did you mean 'submit'"),
        (["submit"], "COMMAND"),
        (["submit", "--env", "DEBUG", "--", "true"], '--env: "DEBUG" is not NAME=VALUE'),
        (["cancel", "a", "--timeout", "soon"], "not a duration"),
        (["cancel", "a", "--log", "ftp://log"], "cannot name a log"),
        (["--cluster", "a/b", "cancel", "a"], "cannot name a cluster"),
        (["up", "--resources", "cpu=many"], '--resources: cpu: "many" is not a quantity'),
        (["up", "--resources", "gpu=1.5"], "whole number"),
        (["executor", "process", "--node", "../n1"], "must begin with a letter or digit"),
        (["policy", "set"], "nothing to set"),
        (["publish", "absent.yaml"], "absent.yaml"),
        (["decisions", "--follow", "--at", "-1h"], "leave out --follow or --at"),
        (["decisions", "--journal", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_wrong_usage_is_named_in_a_line_or_two(embedded, arguments, cause):
    done = embedded.run(*arguments, status=2)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert done.stdout == ""


def test_without_a_broker_commands_say_so(embedded):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        broker = f"127.0.0.1:{unserved.getsockname()[1]}"
        commands = ["submit", "true"], ["decisions", "--follow"], ["executor", "process"], ["up"]
        for command in [embedded.start("--log", f"kafka://{broker}", *command) for command in commands]:
            assert command.wait() == 3
            assert broker in command.stderr.splitlines()[-1]
            assert len(command.stderr.splitlines()) <= 2, command.stderr


def test_without_a_scheduler_a_submission_is_stored_and_named(site):
    done = site.run("submit", "--timeout", "0.2", "--", "true", status=3)
    assert "is stored" in done.stderr
    site.up()
    site.run("wait", done.stdout.strip())


def test_ctrl_c_and_a_closed_pipe_end_a_command_without_a_traceback(embedded):
    embedded.up()
    follower = embedded.start("decisions", "--follow").expect("assignments")
    assert (follower.stop(signal.SIGINT), follower.stderr) == (130, "moorage: interrupted\n")

    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "moorage", "decisions"]
    done = subprocess.run(command, env=embedded.environment, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_service_logs_json_except_on_a_terminal(embedded):
    up = embedded.up()
    up.stop()
    entries = [json.loads(line) for line in up.stderr.splitlines()]
    assert {"leading", "node joined"} <= {entry["event"] for entry in entries}
    assert all(entry["timestamp"].endswith("Z") and entry["level"] == "info" for entry in entries)
    shown = on_a_terminal(embedded, "up", until="Moorage is up")
    assert "node joined" in shown
    assert '"event"' not in shown


def test_the_warnings_of_libraries_take_the_same_form():
    program = """
import logging, warnings
from moorage.cli.service_logs import set_up_logging
set_up_logging()
logging.getLogger("aiokafka").info("routine")
logging.getLogger("aiokafka").error("lost %s", "a broker", exc_info=ValueError("why"))
warnings.warn("old")
"""
    lost, old = map(
        json.loads, subprocess.run([sys.executable, "-c", program], capture_output=True).stderr.splitlines()
    )
    assert (lost["logger"], lost["event"], lost["exception"]) == ("aiokafka", "lost a broker", "ValueError: why")
    assert old["level"] == "warning"


def test_progress_shows_on_a_terminal_only(embedded):
    embedded.up()
    events = embedded.folder / "events.jsonl"
    events.write_text('{"type": "policy.set", "reserve_after": 1}\n')
    assert "Publishing" in on_a_terminal(embedded, "publish", str(events))
    assert embedded.run("publish", events).stderr == ""


def test_a_table_keeps_users_text_as_text_and_whole(capsys):
    print_table(["JOB", "NOTE"], [["[red]日本[/red]", "\x1b[2J\nnext"], ["x", None], ["y", "z" * 500]])
    assert capsys.readouterr().out.splitlines() == [
        "JOB              NOTE",
        "[red]日本[/red]  \\x1b[2J\\nnext",
        "x                -",
        "y                " + "z" * 500,
    ]
