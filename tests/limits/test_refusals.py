"""Input past a limit is refused with its cause, by the real command, under a cap on its memory and its CPU time."""

import gzip
import json
import resource
import subprocess
import sys

import psutil
import pytest

from moorage_log.address import open_log
from moorage_log.interface import INPUT_RECORD_BYTES, Outgoing
from moorage_schemas import limits
from moorage_schemas.topics import Topic
from tests.running import isolated_environment
from tests.service.talking import answered, job, send
from tools.bench.fuzz.targets import export_with_snapshot, resealed

MIB = 2**20
CAPS = {resource.RLIMIT_AS: 768 * MIB, resource.RLIMIT_CPU: 20, resource.RLIMIT_FSIZE: 64 * MIB}
HUGE = "9" * 100_000
SWF = b"; MaxProcs: 8\n"
JOB = b'{"type":"job.submitted","job":"j"}\n'


def cap(pid=0):
    for kind, most in CAPS.items():
        resource.prlimit(pid, kind, (most, most))


def moorage(folder, *arguments):
    environment = isolated_environment(folder) | {"MOORAGE_LOG": str(folder / "log.sqlite")}
    command = [sys.executable, "-m", "moorage", *arguments]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, preexec_fn=cap)


def bomb(start, repeated):
    """About 4 GiB, once it is unpacked."""
    return gzip.compress(start) + gzip.compress(repeated * (4 * MIB // len(repeated))) * 1024


def aliases(events):
    anchors = "".join(f"  k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(4 if events > 1 else 30))
    return f"- type: t\n  k0: &k0 [x, x]\n{anchors}" + "- {type: t, a: *k4}\n" * (events - 1)


def journal(fact, **frame):
    record = {"format": 1, "step": 1, "time": 0, "rules": 1, "offsets": {}} | frame | {"facts": [fact], "hash": ""}
    return resealed(json.dumps(record, separators=(",", ":")).encode())


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2**40)


FILES = {
    "an endless line": ("publish /dev/zero", None, "the line is too long"),
    "an endless line in gzip": ("simulate FILE", lambda: bomb(b"", b"x"), "the line is too long"),
    "long lines in gzip": ("simulate FILE", lambda: bomb(b"", b"x" * (MIB * 4 - 1) + b"\n"), "unpack it"),
    "empty lines in gzip": ("publish FILE", lambda: bomb(JOB, b"\n"), "unpack it"),
    "events in gzip": ("publish FILE", lambda: bomb(b"", JOB), "unpack it"),
    "rows in gzip": ("simulate FILE", lambda: bomb(SWF, b"1 0 1 10 2 -1 -1 2 20\n"), "unpack it"),
    "aliases in an event": ("publish FILE", lambda: aliases(1), "too large"),
    "aliases in many events": ("publish FILE", lambda: aliases(2000), "too large"),
    "long YAML": ("publish FILE", lambda: f"- {'x' * 1000}\n" * 5000, "use JSON Lines"),
    "a long event in YAML": ("publish FILE", lambda: "- a: [" + "1," * 2_000_000 + "]", "too large"),
    "deep YAML": ("publish FILE", lambda: "a: " + "[\n" * 2_000_000, "nested too deeply"),
    "deep JSON": ("publish FILE", lambda: '{"a":' * 4_000_000, "nested too deeply"),
    "a long event in JSON": ("publish FILE", lambda: '{"a":[\n' + "[]," * 20_000_000 + "0]}", "out of memory"),
    "a number in YAML": ("publish FILE", lambda: f"- count: {HUGE}", "not a valid int"),
    "a number in SWF": ("simulate FILE", lambda: f"{SWF.decode()}1 0 1 10 {HUGE} 1 1 2 20", "not a number"),
    "nodes of tenants": ("simulate FILE", lambda: "vc,node num\na,999999999999\n", "too many nodes"),
    "a number as an option": (f"simulate --until {HUGE} FILE", None, "not a time"),
    "an endless journal": ("jobs --journal /dev/zero", None, "not a journal"),
    "a terabyte as a journal": ("jobs --journal FILE", sparse, "not a journal"),
    "a terabyte to import": ("replay import FILE", sparse, "not a journal"),
    "text as a time": ("replay verify --journal FILE", lambda: journal({}, time="9" * 4 * MIB), '"time" cannot be'),
    "text as an amount": (
        "nodes --journal FILE",
        lambda: journal({"type": "node.set", "node": "n", "resources": {"cpu": "9" * MIB}, "labels": {}, "taints": []}),
        '"resources" cannot be',
    ),
}


@pytest.mark.parametrize(("command", "make", "cause"), FILES.values(), ids=FILES)
def test_a_file_past_a_limit_is_refused_in_a_line_or_two(tmp_path, command, make, cause):
    if make is sparse:
        sparse(tmp_path / "FILE")
    elif make:
        content = make()
        (tmp_path / "FILE").write_bytes(content if isinstance(content, bytes) else content.encode())
    done = moorage(tmp_path, *command.split())
    (tmp_path / "FILE").unlink(missing_ok=True)
    assert done.returncode in (1, 2), done.stderr[-2000:]
    assert cause in done.stderr
    assert len(done.stderr) < 400
    assert not (tmp_path / "log.sqlite").exists()


def test_a_snapshot_that_unpacks_to_gigabytes_is_passed_over(tmp_path):
    ids = json.dumps({"type": "ids", "ids": ["x"] * 1000}, separators=(",", ":")).encode() + b"\n"
    (tmp_path / "export").write_bytes(export_with_snapshot(bomb(b"", ids)[: 5 * MIB]))
    done = moorage(tmp_path, "replay", "verify", "--journal", "export")
    assert done.returncode == 0, done.stderr[-2000:]
    assert f"passed over: it unpacks to more than {limits.GZIP_RATIO} times its size" in done.stderr


def submission(fields):
    return f'{{"type":"job.submitted","job":"j",{fields}}}'


RECORDS = [
    ("too_large", submission(f'"user":"{"x" * (INPUT_RECORD_BYTES - 100)}"')),
    ("too_large", submission('"run":' + "[" * 100_000 + "]" * 100_000)),
    ("too_large", "[" * (INPUT_RECORD_BYTES - 100)),
    ("too_large", submission(f'"count":{limits.TASKS_PER_JOB},"run":{{"a":"{"x" * 200_000}"}}')),
    ("invalid_value", submission(f'"count":{HUGE}')),
    ("invalid_value", submission(f'"count":{limits.TASKS_PER_JOB + 1}')),
    ("invalid_value", submission('"resources":{"cpu":"1e9999"}')),
    ("invalid_value", submission(f'"resources":{{"cpu":"{HUGE}"}}')),
    ("invalid_value", submission(f'"time_limit":"{"1d" * 100_000}"')),
    ("invalid_value", submission('"groups":[' + "{}," * 80_000 + "{}]")),
    ("invalid_value", submission('"tolerations":[' + "0," * 120_000 + "0]")),
    ("unknown_field", submission(",".join(f'"{number:x}":0' for number in range(25_000)))),
]


async def test_records_past_a_limit_are_rejected_and_the_scheduler_goes_on(embedded):
    scheduler = embedded.scheduler().expect("leading")
    process = psutil.Process(scheduler.process.pid)
    process.rlimit(resource.RLIMIT_AS, (process.memory_info().vms + 256 * MIB,) * 2)
    process.rlimit(resource.RLIMIT_CPU, (CAPS[resource.RLIMIT_CPU],) * 2)
    log = open_log(embedded.log, embedded.cluster)
    try:
        await log.append([Outgoing(Topic.JOBS, None, record.encode()) for _, record in RECORDS])
        await send(log, job("sound"))
        *rejections, accepted = await answered(log, "sound")
    finally:
        await log.close()
    assert [each["reason"] for each in rejections] == [reason for reason, _ in RECORDS]
    assert all(len(each["message"]) < 300 for each in rejections)
    assert accepted["type"] == "accept"
