import re
from pathlib import Path

from moorage_schemas import limits
from moorage_schemas.events import EVENTS

DOCS = Path(__file__).parents[2] / "docs"


def test_every_limit_is_in_the_manual_with_its_value():
    documented = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", (DOCS / "limits.md").read_text(), re.MULTILINE))
    assert documented == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_every_event_and_field_is_in_the_manual():
    words = set(re.findall(r"`([\w.]+)`", (DOCS / "contract.md").read_text()))
    for name, model in EVENTS.items():
        assert {name, *model.model_fields, *model.UNSUPPORTED} <= words
