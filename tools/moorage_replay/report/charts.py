"""The charts of the page, as SVG. Their colours come from its style sheet."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from moorage_replay.report.markup import tag
from moorage_replay.report.words import is_a_date, show_duration, show_number, show_time

_WIDE, _NARROW = 1100, 530
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 16, 10, 26
_NAMES, _ROW, _LONGEST_NAME = 128, 26, 16
_HALF_A_TIME = 42  # of the widest label on the axis of time
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_TIME_STEPS = (
    *(0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30),
    *(_MINUTE * n for n in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * n for n in (1, 2, 3, 6, 12)),
    *(_DAY * n for n in (1, 2, 7, 14, 30, 60)),
)
_WAIT_TICKS = (0, 10, _MINUTE, 10 * _MINUTE, _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 30 * _DAY, 365 * _DAY)


class Layer(NamedTuple):
    name: str
    style: str
    values: Sequence[float]


class Clock(NamedTuple):
    """In seconds."""

    start: float
    end: float
    interval: float


def over_time(
    title: str, clock: Clock, layers: Sequence[Layer], line: Sequence[float] = (), height: int = 280
) -> Element:
    """Layers on top of each other, and a line above them."""
    floors = [[0.0] * len(layers[0].values)]
    for layer in layers:
        floors.append([floor + value for floor, value in zip(floors[-1], layer.values, strict=True)])
    ticks = _round_ticks(max([*floors[-1], *line]))
    x = _scale(clock.start, clock.end, _LEFT, _WIDE - _RIGHT)
    y = _scale(0, ticks[-1], height - _BOTTOM, _TOP)
    edges = [x(min(clock.start + number * clock.interval, clock.end)) for number in range(len(floors[0]) + 1)]

    def stairs(values: Sequence[float]) -> list[str]:
        return [f"{at:.1f},{y(value):.1f}" for value, pair in zip(values, pairwise(edges), strict=True) for at in pair]

    chart = _svg(title, _WIDE, height)
    for tick in ticks:
        chart.append(tag("line.grid", x1=_LEFT, x2=_WIDE - _RIGHT, y1=y(tick), y2=y(tick)))
        chart.append(tag("text.tick.end", _short(tick), x=_LEFT - 8, y=y(tick) + 4))
    for layer, (below, above) in zip(layers, pairwise(floors), strict=True):
        points = " ".join([*stairs(above), *reversed(stairs(below))])
        chart.append(tag(f"polygon.{layer.style}", tag("title", layer.name), points=points))
    if line:
        chart.append(tag("polyline.capacity", points=" ".join(stairs(line))))
    for time, label in _time_ticks(clock):
        chart.append(tag("line.axis", x1=x(time), x2=x(time), y1=y(0), y2=y(0) + 4))
        if x(time) + _HALF_A_TIME <= _WIDE:  # Moved inwards, it would run into the one before.
            chart.append(tag("text.tick.middle", label, x=x(time), y=height - 6))
    return chart


def bars(title: str, rows: Sequence[tuple[str, Sequence[Layer]]]) -> Element:
    """A bar for each name, made of its layers, which have one value each."""
    totals = [sum(layer.values[0] for layer in layers) for _, layers in rows]
    x = _scale(0, max(totals) or 1, _NAMES, _NARROW - 76)
    chart = _svg(title, _NARROW, len(rows) * _ROW)
    for number, ((name, layers), total) in enumerate(zip(rows, totals, strict=True)):
        middle, so_far = (number + 0.5) * _ROW, 0.0
        chart.append(_name(name, middle))
        for label, style, (value,) in layers:
            tip = tag("title", f"{name}: {show_number(value)} {label}")
            chart.append(tag(f"rect.{style}", tip, x=x(so_far), y=middle - 7, width=x(value) - x(0), height=14))
            so_far += value
        chart.append(tag("text.tick", show_number(total), x=x(total) + 6, y=middle + 4))
    return chart


def spreads(title: str, rows: Sequence[tuple[str, Sequence[Layer]]]) -> Element:
    """For each name, durations as dots. The scale is logarithmic, since waits range from nothing to weeks."""
    longest = max(layer.values[0] for _, layers in rows for layer in layers)
    last = next((tick for tick in _WAIT_TICKS[1:] if tick >= longest), longest)
    on_axis = _scale(0, math.log1p(last), _NAMES + 8, _NARROW - 20)
    height = len(rows) * _ROW
    chart = _svg(title, _NARROW, height + _BOTTOM)
    for tick in (tick for tick in _WAIT_TICKS if tick <= last):
        at = on_axis(math.log1p(tick))
        chart.append(tag("line.grid", x1=at, x2=at, y1=0, y2=height))
        chart.append(tag("text.tick.middle", show_duration(tick), x=at, y=height + 18))
    for number, (name, layers) in enumerate(rows):
        middle, places = (number + 0.5) * _ROW, [on_axis(math.log1p(layer.values[0])) for layer in layers]
        chart.extend([_name(name, middle), tag("line.range", x1=min(places), x2=max(places), y1=middle, y2=middle)])
        # The median is drawn last and smallest, so that equal figures do not hide each other.
        for rank, (layer, at) in reversed(list(enumerate(zip(layers, places, strict=True)))):
            tip = tag("title", f"{name}: {layer.name} {show_duration(layer.values[0])}")
            chart.append(tag(f"circle.{layer.style}", tip, cx=at, cy=middle, r=4 + rank * 1.5))
    return chart


def _svg(title: str, width: int, height: int) -> Element:
    return tag("svg", viewBox=f"0 0 {width} {height}", role="img", aria_label=title)


def _name(name: str, middle: float) -> Element:
    shown = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return tag("text.name.end", shown, tag("title", name), x=_NAMES - 10, y=middle + 4)


def _scale(low: float, high: float, first: float, last: float) -> Callable[[float], float]:
    return lambda value: first + (value - low) * (last - first) / (high - low)


def _round_ticks(highest: float) -> list[float]:
    power = 10 ** math.floor(math.log10(max(highest, 5) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 7 >= highest)
    return [step * number for number in range(max(math.ceil(highest / step - 1e-9), 1) + 1)]


def _short(number: float) -> str:
    return f"{number:,.0f}" if number < 10**6 else f"{number:.2g}"


def _time_ticks(clock: Clock) -> Iterator[tuple[float, str]]:
    length = clock.end - clock.start
    step = next((step for step in _TIME_STEPS if step * 12 >= length), math.ceil(length / 12 / _DAY) * _DAY)
    for number in count(math.ceil(clock.start / step)):
        if (time := number * step) > clock.end:
            return
        pattern = "%Y-%m-%d" if step >= _DAY else "%b %d %H:%M" if step >= _HOUR else "%H:%M" + ":%S" * (step < _MINUTE)
        if step >= 1 or not is_a_date(time) or round(time, 3) == round(time):
            yield time, show_time(time, pattern)
