"""The command, on the peers' own examples and on files as they are saved."""

import json

import pytest

from moorage_importers import Place
from moorage_simulator.foreign import Foreign, imported, read_foreign
from moorage_simulator.text import UnreadableInput, read_lines
from tests.importers.importing import many
from tests.running import Site
from tests.simulating import node

QUEUE = """\
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: default}
spec:
  capability: {cpu: 2}
"""
AS_KUBECTL_LISTS_IT = """\
apiVersion: v1
items:
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: Queue
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"Queue"}
    creationTimestamp: "2026-01-01T00:00:00Z"
    name: default
    uid: 5e0c
  spec:
    capability: {cpu: "2"}
    reclaimable: true
    weight: 1
  status: {state: Open}
kind: List
"""
AS_JSON = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "default"}}


@pytest.fixture
def offline(tmp_path):
    with Site(tmp_path, str(tmp_path / "log.sqlite"), "moorage") as site:
        yield site


def of_file(path):
    return imported([read_foreign(str(path), read_lines(str(path)))])


@pytest.mark.parametrize(
    "saved",
    [
        AS_KUBECTL_LISTS_IT.encode(),
        json.dumps(AS_JSON | {"spec": {"capability": {"cpu": 2}}}, indent=4).encode(),
        f"# ours\n---\n\n{QUEUE}---\n".replace("\n", "\r\n").encode("utf-8-sig"),
        QUEUE.replace("capability", "Capability").encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean").write_text(QUEUE)
    (tmp_path / "saved").write_bytes(saved)
    clean, other = of_file(tmp_path / "clean"), of_file(tmp_path / "saved")
    assert [event.record for event in other.events] == [event.record for event in clean.events]
    assert len(other.notes) == len(clean.notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "file: it holds nothing to import"),
        ("- {type: queue.set}", "file:1: this is no Kubernetes object"),
        (f"{QUEUE}---\n{QUEUE.replace('2', 'two')}", "file:7: Queue default: spec.capability.cpu"),
        ("kind: ConfigMap\nmetadata: {name: c}\ndata: {queues.yaml: 'a: ['}", "file:1: in its data:1: not YAML"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    with pytest.raises(UnreadableInput, match=cause):
        of_file(tmp_path / "file")


def test_each_example_of_the_peers_is_imported_and_all_are_accepted_together(offline, test_data):
    files = sorted((test_data / "configs").glob("*/*.yaml"))
    assert len(files) >= 12
    assert [file.name for file in files if not of_file(file).events] == ["resource-flavor-taints.yaml"]
    printed = offline.run("import", *(file for file in files if file.name != "limit.yaml"))
    assert "placementrules has no equivalent" in printed.stderr
    offline.scheduler()
    assert offline.json("publish", "--json", "-", input=printed.stdout)["rejected"] == []
    queues = {row["queue"]: row for row in offline.json("queues", "--json")}
    assert queues["root.search"]["limit"] == {"cpu": 60, "memory": 600 * 10**9}
    assert {row["queue"] for row in offline.json("jobs", "--json")} <= set(queues)


def test_simulate_and_what_if_take_such_a_file(offline):
    jobs = [job | {"run": {"duration": 10}} for job in many("default", 4)]
    (offline.folder / "jobs.json").write_text(json.dumps([node("n", cpu=4), *jobs]))
    (offline.folder / "queue.yaml").write_text(QUEUE)
    assert offline.json("simulate", "--json", "queue.yaml", "jobs.json")["mean_wait"] == 5
    offline.run("simulate", "jobs.json", "--journal", "journal")
    compared = offline.json("replay", "what-if", "--json", "--journal", "journal", "queue.yaml")
    assert (compared["recorded"]["mean_wait"], compared["changed"]["mean_wait"]) == (0, 5)
    assert "`moorage import` makes events" in offline.run("publish", "queue.yaml", status=2).stderr


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def test_any_value_in_any_place_is_imported_or_refused_with_a_message(test_data):
    odd = None, "", "x", -1, 1.5, 10**30, True, [], ["x"], [None], [{}], {"x": {"y": [1]}}, "1e400"
    outcomes = set()
    for path in sorted((test_data / "configs").glob("*/*.yaml")):
        documents = [data for _, data in read_foreign(str(path), read_lines(str(path))).documents]
        for holder, key in list(places_in(documents)):
            sound = holder[key]
            for holder[key] in odd:
                try:
                    outcomes.add(type(imported([Foreign([(Place("f", 1), data) for data in documents])])).__name__)
                except UnreadableInput:
                    outcomes.add("refused")
            holder[key] = sound
    assert outcomes == {"Import", "refused"}
