"""The gateway of `moorage up`."""

import signal
import socket
import stat
from contextlib import ExitStack, suppress

import psutil

from moorage_gateway.options import DEFAULT_PORT
from tests.gateway.serving import gateway_of
from tests.running import is_alive
from tests.waiting import wait_until


def gateway_processes(up):
    return [child for child in psutil.Process(up.process.pid).children() if "gateway" in child.cmdline()]


def whoami(gateway, token):
    return gateway.http().get("/v1/whoami", headers={"Authorization": f"Bearer {token}"})


def test_it_is_a_child_that_is_restarted_and_ends_with_a_killed_parent_and_its_token_lasts(embedded):
    up = embedded.up("--port", 0)
    gateway = gateway_of(embedded, up)
    assert gateway_processes(up) == []
    assert whoami(gateway, gateway.printed_token).json()["role"] == "admin"
    (first,) = gateway_processes(up)
    first.kill()
    up.expect("the gateway ended")
    assert gateway.http().get("/healthz").is_success
    (second,) = gateway_processes(up)
    up.stop(signal.SIGKILL)
    wait_until(lambda: not is_alive(second.pid), "the gateway to end")

    assert gateway.printed_token not in up.stderr
    assert stat.S_IMODE(gateway.tokens.with_suffix(".jsonl.admin").stat().st_mode) == 0o600
    again = embedded.up("--port", gateway.url.rpartition(":")[2])
    assert gateway_of(embedded, again).printed_token == gateway.printed_token
    assert whoami(gateway, gateway.printed_token).is_success
    (third,) = gateway_processes(again)
    assert (again.stop(signal.SIGINT), is_alive(third.pid)) == (0, False)


def test_it_takes_a_free_port_unless_one_was_given_and_a_new_token_once_its_own_is_revoked(embedded):
    with ExitStack() as held:
        with suppress(OSError):  # Then another has it, which serves as well.
            held.enter_context(socket.create_server(("127.0.0.1", DEFAULT_PORT)))
        given = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        assert "address already in use; give another --port" in embedded.run("up", "--port", given, status=2).stderr
        (old,) = embedded.json("token", "list", "--json")
        embedded.run("token", "revoke", old["id"])
        gateway = gateway_of(embedded, embedded.up())
    assert old["id"] not in gateway.printed_token
    assert whoami(gateway, gateway.printed_token).is_success


def test_jobs_run_where_no_token_can_be_kept(embedded):
    (embedded.folder / "file").touch()
    up = embedded.up("--tokens", "file/tokens")
    assert "there is no gateway" in up.stderr
    assert embedded.finish_of(embedded.client.submit(["true"])).outcome == "succeeded"
