import gzip
import json

import pytest

from moorage_simulator.event_files import read_events
from moorage_simulator.text import UnreadableInput

EVENTS = [{"type": "node.set", "node": "n", "resources": {"cpu": 2}}, {"type": "job.submitted", "job": "größe"}]
LINES = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
YAML = "- {type: node.set, node: n, resources: {cpu: 2}}\n- type: job.submitted\n  job: größe\n"


def read(tmp_path, content, name="events"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_events(str(path)))


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "# a title\n\n" + LINES.replace("\n", "\n \n").rstrip(),
        json.dumps(EVENTS),
        "// a title\n" + json.dumps(EVENTS),
        json.dumps(EVENTS, indent=2),
        json.dumps({"events": EVENTS}),
        json.dumps({"about": "a scenario", "events": EVENTS}, indent=2),
        "\n".join(json.dumps(event, indent=2) for event in EVENTS),
        YAML,
        "about: a scenario\nevents:\n" + YAML,
        "---\n{type: node.set, node: n, resources: {cpu: 2}}\n---\ntype: job.submitted\njob: größe\n---\n",
        "[{type: node.set, node: n, resources: {cpu: 2}},\n {type: job.submitted, job: größe}]",
    ],
)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["plain", "windows", "utf-16", "gzip"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, save):
    assert [event.data for event in read(tmp_path, save(text))] == EVENTS


@pytest.mark.parametrize(
    ("text", "lines"), [("\n" + LINES, [2, 3]), (json.dumps(EVENTS, indent=1), [2, 9]), ("#\n" + YAML, [2, 3])]
)
def test_each_event_knows_its_line(tmp_path, text, lines):
    assert [event.line for event in read(tmp_path, text)] == lines


def test_yaml_keeps_text_as_text_and_follows_anchors(tmp_path):
    text = "- &first {type: t, a: no, b: 01:30:00, c: 2030-01-31T12:00:00Z, d: 1e3}\n- {<<: *first, a: true}\n"
    first, second = (event.data for event in read(tmp_path, text))
    assert first == {"type": "t", "a": "no", "b": "01:30:00", "c": "2030-01-31T12:00:00Z", "d": 1000}
    assert second == first | {"a": True}


BOMB = "- type: t\n  k0: &k0 [x, x, x]\n" + "".join(f"  k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(25))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES + '{"type": \n', "a.jsonl:3: the record is not JSON"),
        ("a.jsonl", LINES.encode("cp1252"), "a.jsonl:2: the record is not UTF-8"),
        ("a.json", '[\n{"a": 1},\n{"a" 2}]', "a.json:3: not JSON"),
        ("a.json", '[\n{"a": 1},\n', 'ends before the "]"'),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.yaml", "- {a: 1\n- b\n", "a flow mapping from line 1"),
        ("a.yaml", "- a: 1\n  b: c: d\n", "a.yaml:2: not YAML"),
        ("a.yaml", YAML.encode("cp1252"), "a.yaml:3: this is not text in UTF-8"),
        ("a.yaml", "- job: a\n  job: b\n", 'a.yaml:2: the key "job" is given twice'),
        ("a.yaml", "- {count: .nan}\n", "a.yaml:1: the record is not JSON: NaN"),
        ("a.yaml", "- " * 5000 + "x", "nested too deeply"),
        ("a.yaml", "- &a [*a]", "nested too deeply"),
        ("a.yaml", BOMB, "too large"),
        ("a.yaml", "- x\n" * 1_100_000, "use JSON Lines"),
        ("a.csv", "job,cpu\na,1\n", "neither a list of events"),
        ("a.gz", gzip.compress(LINES.encode())[:-12], "damaged or cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_its_place_and_its_cause(tmp_path, name, content, message):
    with pytest.raises(UnreadableInput) as caught:
        read(tmp_path, content, name)
    assert message in str(caught.value)
