import re
from enum import StrEnum
from pathlib import Path

from moorage_engine.explain import findings
from moorage_schemas import limits
from moorage_schemas.decisions import DECISIONS, Figures
from moorage_schemas.events import EVENTS

DOCS = Path(__file__).parents[2] / "docs"


def test_every_limit_is_in_the_manual_with_its_value():
    documented = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", (DOCS / "limits.md").read_text(), re.MULTILINE))
    assert documented == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


def test_every_event_and_field_is_in_the_manual():
    words = set(re.findall(r"`([\w.]+)`", (DOCS / "contract.md").read_text()))
    for name, model in EVENTS.items():
        assert {name, *model.model_fields} <= words


def test_every_decision_has_a_row_in_the_manual_with_its_fields():
    text = (DOCS / "contract.md").read_text().partition("## Decisions")[2]
    common = {"type", *re.findall(r"`(\w+)`", text.partition("| Type |")[0])}
    for name, model in DECISIONS.items():
        (row,) = re.findall(rf"^\| `{name}` \|.*", text, re.MULTILINE)
        fields = {field.alias or key for key, field in model.model_fields.items()}
        assert fields <= common | set(re.findall(r"`(\w+)`", row)), name
    assert set(Figures.model_fields) <= set(re.findall(r"`(\w+)`", text.partition("### Figures")[2]))


def test_every_code_of_an_explanation_is_in_the_manual():
    kinds = [kind for kind in vars(findings).values() if isinstance(kind, type) and issubclass(kind, StrEnum)]
    codes = {str(code) for kind in kinds if kind.__module__ == findings.__name__ for code in kind}
    assert "min_runtime" in codes
    assert codes <= set(re.findall(r"`(\w+)`", (DOCS / "explain.md").read_text()))
