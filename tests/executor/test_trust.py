"""What tasks get of the executor: their secrets, but neither its credentials nor root."""

import os
import pwd
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from moorage_executor.errors import BadNode
from moorage_executor.process.account import Account, account_for
from moorage_executor.process.boundary import check_boundary
from moorage_executor.process.node import NodeOptions, process_executor
from tests.executor.scripted import admit, task
from tests.running import Site

KAFKA = "kafka://127.0.0.1:9092"  # never connected to
# Only root can change its user. Any other user can give its own name.
TASKS_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())


@pytest.fixture
def secrets(tmp_path):
    (folder := tmp_path / "secrets").mkdir()
    return folder


@pytest.fixture
def open_folder():
    """Unlike `tmp_path`, every user can enter it."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


async def test_neither_a_task_nor_its_parent_inherits_the_executors_credentials(script, monkeypatch):
    for name in "MOORAGE_SASL_PASSWORD", "MOORAGE_TLS_KEY_FILE", "MOORAGE_NOT_INVENTED_YET":
        monkeypatch.setenv(name, "hush-hush")
    monkeypatch.setenv("SITE.NAME", "kept")
    async with script.executor():
        await script.welcome(own := task(1, ["env"]), parents := task(2, "cat /proc/$PPID/environ"))
        assert (await script.ending_of(1))["exit_code"] == (await script.ending_of(2))["exit_code"] == 0
    for output in map(script.output_of, (own, parents)):
        assert "SITE.NAME=kept" in output
        assert "hush-hush" not in output


async def test_a_secret_is_read_at_each_launch_and_a_link_to_it_is_followed(script, secrets):
    (secrets / "hub").symlink_to("..data")
    async with script.executor(secrets_dir=secrets):
        await script.welcome()
        for id, content in (1, b"two\nlines \xff\n"), (2, b"renewed"):
            (secrets / "..data").write_bytes(content)
            run = {"secrets": {"TOKEN": "hub"}, "env": {"TOKEN": "loses"}}
            await script.decide(admit(task(id, 'printf %s "$TOKEN"', run=run)))
            await script.ending_of(id)
            assert script.folder.log(id, f"job-{id}", id).read_bytes() == content.removesuffix(b"\n")


async def test_a_secret_that_cannot_be_given_fails_its_task_without_showing_it(script, secrets, monkeypatch):
    for name, content in {"../outside": "", "own": "", "nul": "\0", "long": "x" * 65_536}.items():
        (secrets / name).write_text(f"hush-hush{content}")
    os.mkfifo(secrets / "pipe")
    monkeypatch.setenv("MOORAGE_SASL_PASSWORD_FILE", str(secrets / "own"))
    causes = [
        ("../outside", "takes the names of files"),
        (str(secrets.parent / "outside"), "takes the names of files"),
        ("..", "takes the names of files"),
        (["hush-hush"], "takes the names of files"),
        ("absent", 'the secret "absent" on this node: No such file'),
        ("own", "the executor's own"),
        ("nul", "NUL"),
        ("long", "more than 65,536 bytes"),
        ("pipe", "not a plain file"),
    ]
    async with script.executor(secrets_dir=secrets):
        await script.welcome()
        for id, (name, cause) in enumerate(causes, 1):
            await script.decide(admit(nosy := task(id, ["env"], run={"secrets": {"TOKEN": name}})))
            ending = await script.ending_of(id)
            assert ending["outcome"] == "failed"
            assert cause in ending["message"]
            assert "hush-hush" not in ending["message"] + script.output_of(nosy)


def test_a_secret_reaches_its_task_and_no_file_or_log_of_ours(embedded, tmp_path_factory):
    (secrets := tmp_path_factory.mktemp("secrets") / "hub").write_text("hush-hush\n")
    up = embedded.up("--secrets-dir", secrets.parent)
    for command, outcome in (f'[ "$TOKEN" = "$(cat {secrets})" ]', "succeeded"), (["absent-program"], "failed"):
        run = {"command": command, "secrets": {"TOKEN": "hub"}}
        embedded.client.send({"type": "job.submitted", "job": outcome, "resources": {"cpu": 1}, "run": run})
        assert embedded.finish_of(outcome).outcome == outcome
    assert up.stop() == 0
    files = [path for path in embedded.folder.rglob("*") if path.is_file()]
    assert {".sqlite", ".jsonl", ".log", ".err"} <= {path.suffix for path in files}
    assert [path for path in files if b"hush-hush" in path.read_bytes()] == []


async def test_with_a_user_tasks_run_as_that_user_and_still_reach_their_files(script, open_folder):
    script.state_dir = open_folder / "state"
    script.folder.logs = script.state_dir / script.folder.logs.parent.name / "logs"
    (closed := open_folder / "closed").mkdir(0o700)
    (closed / "inner").mkdir(0o755)
    async with script.executor(user=TASKS_USER.pw_name):
        who = task(1, 'echo $(id -u) $(id -g) $(cat "$MOORAGE_SIZE_FILE") >> /dev/stderr; id -G', run={"workdir": "/"})
        await script.welcome(who, task(2, ["true"], run={"workdir": str(closed / "inner")}))
        assert (await script.ending_of(1))["outcome"] == "succeeded"
        assert (await script.ending_of(2))["outcome"] == ("failed" if os.geteuid() == 0 else "succeeded")
    ids, groups = script.output_of(who).splitlines()
    assert ids == f"{TASKS_USER.pw_uid} {TASKS_USER.pw_gid if os.geteuid() == 0 else os.getegid()} 1"
    assert os.geteuid() != 0 or "0" not in groups.split()


def test_a_user_who_could_read_credentials_or_write_the_state_is_refused(open_folder, monkeypatch):
    if os.geteuid() != 0:  # Only root may set the groups of a process, even to what they are.
        monkeypatch.setattr(Account, "groups", None)
    account = Account(TASKS_USER.pw_name, "/", TASKS_USER.pw_uid, TASKS_USER.pw_gid, [])
    (password := open_folder / "password").touch()
    credentials = {"MOORAGE_SASL_PASSWORD_FILE": password}
    password.chmod(0o644)
    with pytest.raises(BadNode, match="could read the file of MOORAGE_SASL_PASSWORD_FILE"):
        check_boundary(account, open_folder, credentials)
    password.chmod(0)
    (state := open_folder / "state").mkdir()
    state.chmod(0o777)
    with pytest.raises(BadNode, match="could write to"):
        check_boundary(account, state, credentials)
    state.chmod(0o555)
    check_boundary(account, state, credentials)


def test_on_kafka_root_needs_a_user_or_the_override(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(BadNode, match=r"(?s)as root.*--user.*--allow-root"):
        account_for(None, False, KAFKA)
    assert account_for(None, True, KAFKA) is account_for(None, False, "/tmp/log.sqlite") is None
    assert account_for("nobody", False, KAFKA).uid == pwd.getpwnam("nobody").pw_uid
    monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert account_for(None, False, KAFKA) is None
    with pytest.raises(BadNode, match="only root can"):
        account_for("nobody", False, KAFKA)


def test_the_commands_refuse_root_before_they_connect_or_write(tmp_path):
    as_root = "import os; os.geteuid = lambda: 0; from moorage.cli import main; main()"
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        with Site(
            tmp_path, f"kafka://127.0.0.1:{unserved.getsockname()[1]}", "c", [sys.executable, "-c", as_root]
        ) as site:
            del site.environment["MOORAGE_ALLOW_ROOT"]
            for command in ["up"], ["executor", "process"]:
                assert "--allow-root" in site.run(*command, status=2).stderr
            assert list(tmp_path.iterdir()) == []
            assert "no broker answers" in site.run("executor", "process", "--allow-root", status=3).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"user": "no-such-user"}, "has no user"),
        ({"user": "9" * 30}, "has no user"),
        ({"secrets_dir": Path("/no/such/folder")}, "is not a folder"),
        *[({"name": name}, "must begin with a letter") for name in ("..", "../n1", "a/../../b", "/etc/n1", "")],
    ],
)
async def test_bad_options_are_refused_before_anything_is_written(script, options, cause):
    with pytest.raises(BadNode, match=cause):
        process_executor(script.log, NodeOptions(state_dir=script.state_dir, **options))
    assert not script.state_dir.exists()
