"""Building HTML and SVG as a tree, so that text can only ever be text."""

from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str | None, **attributes: str | float) -> Element:
    """`name` may carry classes, as in "rect.bar.lost". In an attribute's name, `_` stands for `-`."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), value if isinstance(value, str) else f"{round(value, 1):g}")
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + (child or "")
        else:
            element.text = (element.text or "") + (child or "")
    return element
