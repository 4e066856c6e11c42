"""A report as one HTML file, which has no script and loads nothing."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from moorage_replay.report import Figures, Report
from moorage_replay.report.charts import Clock, Layer, bars, over_time, spreads
from moorage_replay.report.columns import Part, by_use, columns_for, names_users
from moorage_replay.report.markup import tag
from moorage_replay.report.words import Unit, show_duration, show_period

_COLOURS = 7
_MOST_BARS = 16
_MOST_ROWS = 500
_PERCENTILES = (
    ("median", "p50", "median_wait"),
    ("90th percentile", "p90", "p90_wait"),
    ("99th percentile", "p99", "p99_wait"),
)

_METHOD = (
    "A task counts from the decision that starts it until its end is reported.",
    "Borrowed is a queue's use above its own quota. Its users share that in proportion to their use at the time.",
    "Lost is the work of the attempts that were evicted, except for jobs whose run has checkpoint: true.",
    "A wait runs from submission to the first admission, and counts in the period in which it ends.",
)


def as_html(report: Report, figures: Figures) -> bytes:
    period, has_users = show_period(figures["start"], figures["end"]), names_users(figures)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Moorage report: {period}"),
        tag("style", files(__package__).joinpath("page.css").read_text()),
    )
    body = tag(
        "main",
        tag("header", tag("p.brand", "Moorage"), tag("h1", "Cluster report"), tag("p.period", period)),
        tag("section.tiles", *_tiles(figures)),
        *_over_time(report, figures),
        *_comparisons(figures, "queues", "queue"),
        _table(figures, "queues", "Queue"),
        *(_comparisons(figures, "users", "user") if has_users else ()),
        _table(figures, "users", "User") if has_users else None,
        tag("footer", tag("ul", *(tag("li", sentence) for sentence in _METHOD))),
    )
    page = tostring(tag("html", head, tag("body", body), lang="en"), encoding="unicode", method="html")
    return f"<!DOCTYPE html>\n{page}\n".encode()


def _tiles(figures: Figures) -> Iterator[Element]:
    resource = figures["resource"]
    unit = Unit.of(resource)
    used, borrowed, lost = (figures[key].get(resource, 0) for key in ("used_hours", "borrowed_hours", "lost_hours"))
    unstarted = sum(figures["never_started"].values())
    ends = f"{figures['finished']:,} finished" + f", {unstarted:,} not started" * bool(unstarted)
    for title, value, detail in (
        (f"{unit.name}-hours used", unit.number(used), f"{figures['utilization'].get(resource, 0):.1%} of capacity"),
        ("Borrowed", unit.number(borrowed), f"{borrowed / (used or 1):.1%} of the hours used"),
        ("Lost to eviction", unit.number(lost), f"evictions: {figures['preemptions']:,}"),
        ("Jobs submitted", f"{figures['jobs']:,}", ends),
        ("Median wait", show_duration(figures["median_wait"]), f"mean: {show_duration(figures['mean_wait'])}"),
        ("95th percentile wait", show_duration(figures["p95_wait"]), f"longest: {show_duration(figures['max_wait'])}"),
    ):
        yield tag("div.tile", tag("h2", title), tag("strong", value), tag("p", detail))


def _over_time(report: Report, figures: Figures) -> Iterator[Element]:
    resource, queues = figures["resource"], [name for name, _ in by_use(figures, "queues")]
    curves, unit = report.curves(resource, queues[:_COLOURS]), Unit.of(resource)
    if not curves.offered or not queues:
        return
    clock = Clock(figures["start"], figures["end"], curves.interval / 1000)
    layers = [Layer(name, f"c{number}", values) for number, (name, values) in enumerate(curves.used.items())]
    if len(queues) > _COLOURS:
        layers.append(Layer(f"{len(queues) - _COLOURS:,} more", "others", curves.used_by_others))
    layers = [layer._replace(values=[value / unit.size for value in layer.values]) for layer in layers]
    title, means = f"{unit.plural} in use, by queue", f"means over {show_duration(clock.interval)}"
    chart = over_time(title, clock, layers, [value / unit.size for value in curves.offered])
    yield _card(title, means, chart, [*layers, Layer("capacity", "capacity", ())])
    waiting = [Layer("jobs waiting", "waiting", curves.waiting)]
    yield _card("Jobs waiting", means, over_time("Jobs waiting", clock, waiting, height=150), [])


def _comparisons(figures: Figures, key: str, noun: str) -> Iterator[Element]:
    resource, parts = figures["resource"], by_use(figures, key)
    unit, shown = Unit.of(resource), parts[:_MOST_BARS]

    def hours(part: Part) -> list[Layer]:
        used, borrowed = (part[key].get(resource, 0) / unit.size for key in ("used_hours", "borrowed_hours"))
        return [Layer("not borrowed", "own", [max(used - borrowed, 0)]), Layer("borrowed", "borrowed", [borrowed])]

    def waits(part: Part) -> list[Layer]:
        return [Layer(name, style, [part[key]]) for name, style, key in _PERCENTILES]

    if started := [(name, waits(part)) for name, part in shown if part["admitted"]]:
        title = f"Waits by {noun}"
        spread = _card(title, "logarithmic scale", spreads(title, started), started[0][1])
    if shown:
        title = f"{unit.name}-hours by {noun}"
        which = f"the largest {len(shown)} of {len(parts):,}" if len(parts) > len(shown) else ""
        use = _card(title, which, bars(title, [(name, hours(part)) for name, part in shown]), hours(shown[0][1]))
        yield tag("div.pair", use, spread if started else None)


def _card(title: str, detail: str, chart: Element, legend: Sequence[Layer]) -> Element:
    keys = [tag("li", tag(f"i.{layer.style}"), tag("span", layer.name)) for layer in legend]
    return tag("section.card", tag("h2", title, tag("small", detail)), tag("ul.legend", *keys), tag("div.chart", chart))


def _table(figures: Figures, key: str, noun: str) -> Element:
    columns, parts = columns_for(figures["resource"]), by_use(figures, key)

    def row(name: str, part: Part) -> Element:
        return tag("tr", tag("th", name, scope="row"), *(tag("td", column.cell(part)) for column in columns))

    table = tag(
        "table",
        tag("thead", tag("tr", *(tag("th", title, scope="col") for title in [noun, *(c.title for c in columns)]))),
        tag("tbody", *(row(name, part) for name, part in parts[:_MOST_ROWS])),
        tag("tfoot", row("All", figures)),
    )
    which = f"the largest {_MOST_ROWS} of {len(parts):,}; the CSV has all" if len(parts) > _MOST_ROWS else ""
    return tag("section.card", tag("h2", f"{noun}s", tag("small", which)), tag("div.scroll", table))
