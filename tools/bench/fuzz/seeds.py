"""Where each target's search begins: small inputs that its parser accepts."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path

import orjson

from moorage_journal.history import History
from moorage_journal.snapshots import pack, unpack
from moorage_simulator.event_files import read_events
from moorage_simulator.recording import Recorder
from moorage_simulator.simulation import Simulation
from moorage_simulator.workload import load_workload

_EXAMPLES = sorted((Path(__file__).resolve().parents[3] / "examples").glob("*.yaml"))
_STEPS = 5

_EVENTS = """\
{"type":"node.set","node":"n","resources":{"cpu":8,"gpu":2},"labels":{"a":"b"},"taints":["t"],"lease":"1m","id":"1"}
{"type":"queue.set","queue":"q","quota":{"cpu":4},"limit":{"cpu":"6"},"keep":{"cpu":1},\
"user_limit":{"gpu":2},"weight":2}
{"type":"policy.set","reserve_after":5,"start_timeout":"10m","resize_cooldown":0}
{"type":"job.submitted","job":"j","queue":"q","user":"u","time_limit":9,"retries":1,"labels":{"a":"b"},"elastic":true,\
"groups":[{"name":"g","count":2,"min_count":1,"resources":{"cpu":"500m"},"selector":{"a":["b"]},"tolerations":["t"],\
"run":{"command":["sleep",5],"env":{"A":"b"},"workdir":"/","secrets":{}}}]}
{"type":"tasks.started","tasks":[1,2]}
{"type":"job.updated","job":"j","priority":1,"time_limit":20,"counts":{"g":3}}
{"type":"node.sync_requested","node":"n"}
{"type":"tasks.ended","tasks":[1],"outcome":"failed","exit_code":1,"message":"m"}
{"type":"node.cordoned","node":"n","drain":true,"reason":"r"}
{"type":"job.cancelled","job":"j","uid":1,"by":"me","time":"2030-01-31T12:00:00Z"}
{"type":"node.removed","node":"n"}
{"type":"queue.removed","queue":"q"}"""

_TEXTS = {
    "event": [_EVENTS, "\n".join(_EVENTS.splitlines()[:4]), *_EVENTS.splitlines()],
    "quantity": ["2", "0.5", "500m", "16G", "1.5 Gi", "1e3", '"+.5E-3k"', "999999999999.999"],
    "duration": ["90", "1.5", "90s", "1h30m", "2d 3h 4m 5s 6ms", "01:30:00", "1-12:00:00", "1:30"],
    "time": ["1800000000.5", "2030-01-31T12:00:00Z", "20300131 12:00:00.123+02:00", "2030-W05-4T12+00", "2030-01-31"],
    "swf": [
        "; MaxProcs: 8\n1 0 1 10 2 -1 -1 2 20 -1 1 3 1 1 1 1 -1 -1\n2 5.5 1 10 8 -1 -1 -1 20 -1 1 -1 1 1 1 1 -1 -1\n",
        '"; MaxNodes:",8\njob,submit,wait,run,a,b,c,d,e\n1,0,,10,2,,,2,20\n',
    ],
    "sacct": [
        "JobID|JobName|Account|User|Submit|Start|End|Elapsed|Timelimit|AllocTRES|State\n"
        "7|a|b|lab|ann|2021-03-15T12:00:00|2021-03-15T12:10:00|2021-03-15T13:10:00|01:00:00|1-00:00:00|"
        "cpu=8,gres/gpu=4,mem=32G,node=2|COMPLETED\n",
        "JobIDRaw,Submit,ElapsedRaw,TimelimitRaw,NCPUS,NNodes,ReqMem,ReqGRES,\n"
        "8+0,1615809600,60,2,4,1,2Gc,gpu:a:2,\n8+1,1615809600,60,2,4,2,500Mn,,\n8.0,3/15/2021 1:00 PM,1,,1,1,,,\n",
    ],
    "philly": [
        "timestamp,duration,num_gpus,gpu_time,cluster\n2017-10-09 07:01:55,66.5,1,66,a\n13/10/2017 8:00,9,16,0,b\n",
        '"Timestamp";"Duration";"Num GPUs";"Cluster"\n1507532515;1,5;2;a\nTotal;;;\n',
        "vc,node num\nsight,1\nsound,2\n",
    ],
    "openb": [
        "sn,cpu_milli,memory_mib,gpu,model\nplain,8000,1024,0,\nfast,4500,2048,2,T4\n",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time,scheduled_time\n"
        "a,1000,64,1,500,T4|V100,0,90,10\nb,500,0,0,0,,5,7,\n",
    ],
    "scenario": [
        _EVENTS,
        '{"events": [{"type": "node.set", "node": "n", "resources": {"cpu": 2}},\n'
        '{"type": "job.submitted", "job": "j"}]}',
        '%YAML 1.2\n---\n- &n {type: node.set, node: n, resources: {cpu: !!int 0x2}}\n- <<: *n\n  node: "m\\x41"\n'
        "---\ntype: job.submitted\njob: >-\n  j\nrun: {duration: 1.5e1, stop_time: 1m, checkpoint: true}\n",
    ],
}


def seeds_of(target: str) -> Iterator[bytes]:
    texts = [text.encode() for text in _TEXTS.get(target, ())]
    yield from texts
    if target == "scenario":
        yield from (gzip.compress(texts[1]), texts[1].decode().encode("utf-16"), _EXAMPLES[0].read_bytes())
    for example in _EXAMPLES:
        if target == "event":
            yield b"\n".join(orjson.dumps(event.data) for event in read_events(str(example)))
        elif target in ("journal", "snapshot"):
            records, parts = _journal_of(example)
            yield from (
                [b"\n".join(records), b"\n".join([*records[:-1], *parts, records[-1]])]
                if target == "journal"
                else [gzip.decompress(unpack(parts).data)]
            )


def _journal_of(example: Path) -> tuple[list[bytes], list[bytes]]:
    """Its first steps, and a snapshot before the last of them."""
    file, history = io.BytesIO(), History()
    recorder = Recorder(None, file)
    for step in Simulation(load_workload([str(example)]).inputs).run():
        recorder.see(step)
    records = file.getvalue().splitlines()[:_STEPS]
    for record in records[:-1]:
        history.take(record)
    return records, pack(history.state, history.chain)
