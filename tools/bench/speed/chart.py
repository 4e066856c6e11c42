"""Cost against size, on two logarithmic axes, as SVG. A level line is linear growth."""

from collections.abc import Mapping, Sequence
from html import escape
from math import floor, log10

Curves = Mapping[str, Sequence[tuple[int, float]]]  # sizes, each with its seconds

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"
_FONT = 'font-size="12" font-family="sans-serif"'
_LEFT, _RIGHT, _TOP, _BOTTOM, _WIDTH, _HEIGHT = 70, 500, 40, 330, 860, 380


def chart_of(curves: Curves) -> str:
    points = [(log10(size), log10(seconds)) for curve in curves.values() for size, seconds in curve]
    across, up = (range(floor(min(axis)), floor(max(axis) - 1e-9) + 2) for axis in zip(*points, strict=True))

    def x(power: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * (power - across[0]) / max(len(across) - 1, 1))

    def y(power: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (power - up[0]) / max(len(up) - 1, 1))

    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>']
    parts += [_text(_LEFT, 22, "The engine's CPU time"), _text((_LEFT + _RIGHT) // 2, _HEIGHT - 10, "size", "middle")]
    for power in across:
        parts += [_line(x(power), _TOP, x(power), _BOTTOM), _text(x(power), _BOTTOM + 18, f"{10**power:,}", "middle")]
    for power in up:
        label = f"{10 ** (power + 3):,g} ms" if power >= -3 else f"{10 ** (power + 6):g} µs"
        parts += [_line(_LEFT, y(power), _RIGHT, y(power)), _text(_LEFT - 8, y(power) + 4, label, "end")]
    for number, (name, curve) in enumerate(curves.items()):
        colour, row = _COLOURS[number % len(_COLOURS)], _TOP + 10 + 24 * number
        places = [(x(log10(size)), y(log10(seconds))) for size, seconds in curve]
        path = " ".join(f"{left},{top}" for left, top in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{cx}" cy="{cy}" r="4" fill="{colour}"/>' for cx, cy in [*places, (_RIGHT + 30, row)]]
        parts.append(_text(_RIGHT + 42, row + 4, name))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" {_FONT}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def _line(x1: int, y1: int, x2: int, y2: int) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="#ddd"/>'


def _text(x: int, y: int, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#222">{escape(text)}</text>'
