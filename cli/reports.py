"""Each kind of answer, laid out for a terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ..answers.totals import ArticleSummary, Series, Summary, WithMedians
from ..core.formats import counted, percent
from ..core.modes import LEGEND
from .tables import plain
from .terminal import inert

if TYPE_CHECKING:
    from ..answers.drop_offs import DropOff
    from ..answers.figures import Figures, Heading, Range, Scope
    from ..answers.lists import Articles, Breakdown, Paged
    from ..answers.live import Live
    from ..answers.standouts import Standouts
    from ..answers.status import Status

# A column's header, and its cell for an entry.
Cells = Mapping[str, Callable[[Any], str]]


def figures(answer: Summary | ArticleSummary) -> RenderableType:
    """One article, or a whole site."""
    heading = [answer.site, None]
    columns = {"closed": answer.modes, "open": answer.modes_now}
    if isinstance(answer, ArticleSummary):
        name = answer.url or answer.article_id
        heading = [answer.title or name, answer.title and name]
        if answer.reading_now:
            columns["projected"] = answer.modes_projected
    if answer.before:
        columns["before"] = answer.before.modes
    mix = Table("mode", *map(_right, columns), "", "", box=None, pad_edge=False)
    for key, mode in LEGEND.items():
        shares = [shares[key] if shares else None for shares in columns.values()]
        bar = Text("█" * round(12 * (shares[0] or 0)), mode.colour)
        mix.add_row(key, *map(percent, shares), bar, Text(mode.meaning, "dim"))
    before = answer.before
    return Group(
        Text(inert(heading[0] or ""), "bold"),
        Text(inert(" · ".join(filter(None, [heading[1], _period(answer)]))), "dim"),
        f"\n{_sentences(answer)}\n",
        *([f"Before, {_period(before)}: {_sentences(before)}\n"] if before else []),
        mix,
    )


def ranking(answer: Articles) -> RenderableType:
    cells = {"views": _count("views"), **_before(answer), "now": _count("reading_now")}
    return Group(_heading(answer), *_lists(answer, cells, "modes") or [_no_views(answer)])


def live(answer: Live) -> RenderableType:
    then = answer.reading_a_week_ago
    heading = f"{answer.site} · {answer.reading_now:,} reading now"
    heading += "" if then is None else f", {then:,} a week ago"
    mix = "modes_projected" if answer.modes_projected else "modes_now"
    heading += " · modes projected" if answer.modes_projected else " · modes so far"
    return Group(Text(heading, "bold"), *_lists(answer, {"now": _count("reading_now")}, mix))


def breakdown(answer: Breakdown) -> RenderableType:
    cells = {"views": _count("views"), **_before(answer)}
    if any(group.recirculation is not None for group in answer.groups):
        cells["led on"] = lambda group: percent(group.recirculation)
    rows = [(group.name or "(none)", group) for group in answer.groups]
    return Group(_heading(answer), _table(answer.by, rows, cells) if rows else _no_views(answer))


def series(answer: Series) -> RenderableType:
    rows = [(_time(point.at), point) for point in answer.points]
    table = _table(answer.interval, rows, {"views": _count("views")})
    return Group(_heading(answer), table if rows else _no_views(answer))


def drop_off(answer: DropOff) -> RenderableType:
    if not answer.views:
        return "No such view has finished and measured this page's body."
    table = Table(_right("position"), _right("reached"), "", box=None, pad_edge=False)
    for point in answer.paragraphs or answer.curve:
        beside = inert(getattr(point, "text", "█" * round(40 * (point.reached or 0))))[:70]
        table.add_row(percent(point.position), percent(point.reached), Text(beside))
    return Group(_heading(answer, counted(answer.views, "finished view")), table)


def standouts(answer: Standouts) -> RenderableType:
    parts: list[RenderableType] = [_heading(answer, f"{counted(answer.judged, 'article')} judged")]
    for key in "gems", "broken_promises":
        rows = [
            (
                _name(entry, answer)[:60],
                f"{entry.views:,}",
                *(
                    percent(getattr(entry, f"read_{n}"))
                    for n in ("estimate", "low", "high", "usual")
                ),
            )
            for entry in getattr(answer, key)
        ]
        header = [key.replace("_", " "), "views", "read", "low", "high", "usual"]
        parts += ["", plain(header, rows) if rows else f"No {header[0]}."]
    return Group(*parts)


def status(answer: Status) -> RenderableType:
    stream = answer.stream
    lag = "" if stream.notes else "Beacons go straight to Postgres, so there is no lag."
    if stream.through == "kafka":
        lag = stream.error or (
            f"The workers are {_seconds(stream.lag_seconds)} behind, "
            f"with {counted(stream.lag_records or 0, 'record')} waiting."
        )
    table = Table(_right("beacons"), "outcome", "latest reason", box=None, pad_edge=False)
    for key, note in ("outcomes", ""), ("without_site", " (named no site)"):
        for entry in getattr(answer, key):
            reason = Text(inert(entry.last_reason or ""))
            table.add_row(f"{entry.beacons:,}", entry.meaning + note, reason)
    set_aside = f" {counted(answer.set_aside, 'record')} set aside." if answer.set_aside else ""
    problems = [Text(text, "bold") for text in stream.problems if text != stream.error]
    return Group(
        _heading(answer),
        table if table.rows else "No beacon has come.",
        Text(lag + set_aside),
        *problems,
        *map(Text, stream.notes),
    )


def view_line(view: Mapping[str, Any]) -> Text:
    """One view: its title, measures and likeliest mode."""
    scores = {mode: view[mode] for mode in LEGEND if view[mode] is not None}
    mode = max(scores, key=lambda name: scores[name], default="no article body")
    return Text(
        f"You: {inert(view['title'] or view['url'])[:30]} · {_seconds(view['dwell'])}, "
        f"{_seconds(view['engaged'])} engaged, {view['depth']} px · {mode}",
        "bold",
    )


def _no_views(answer: Scope) -> str:
    hint = " For all time, pass --since all" if answer.since else ""
    return f"No such views.{hint}"


def _sentences(answer: WithMedians) -> str:
    gated = f", {answer.gated:,} gated" if answer.gated else ""
    depth = "–" if answer.depth_mean is None else f"{answer.depth_mean:,.0f} px"
    onward = getattr(answer, "recirculation", None)
    return (
        f"{counted(answer.views, 'view')}, {answer.scored:,} scored{gated}, "
        f"{answer.reading_now:,} reading now\n"
        f"Mean dwell {_seconds(answer.dwell_mean)}, "
        f"engaged {_seconds(answer.engaged_mean)}, depth {depth}\n"
        f"Median dwell {_seconds(answer.dwell_median)}, "
        f"engaged {_seconds(answer.engaged_median)}"
        + ("" if onward is None else f"\n{onward:.0%} led on to another article")
    )


def _lists(answer: Articles | Live, cells: Cells, mix: str) -> list[Table]:
    kinds = ("articles", "article", mix), ("pages", "page with no body", None)
    kinds += (("broken_links", "broken link", None),)
    return [
        _table(
            title, [(_name(entry, answer), entry) for entry in getattr(answer, key)], cells, shown
        )
        for key, title, shown in kinds
        if getattr(answer, key, None)
    ]


def _table(
    title: str, rows: Sequence[tuple[str, Figures]], cells: Cells, mix: str | None = "modes"
) -> Table:
    names, modes = [*cells, "dwell", "engaged"], LEGEND if mix else {}
    table = Table(title, *map(_right, names), box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for key, mode in modes.items():
        name = key.partition("_")[0]
        table.add_column(name, justify="right", header_style=mode.colour, no_wrap=True)
    for name, entry in rows:
        shares = mix and getattr(entry, mix)
        table.add_row(
            Text(inert(name), no_wrap=True, overflow="ellipsis"),
            *(cell(entry) for cell in cells.values()),
            _seconds(entry.dwell_mean),
            _seconds(entry.engaged_mean),
            *(percent(shares[key] if shares else None) for key in modes),
        )
    return table


def _name(entry: Heading, answer: Scope) -> str:
    address = (entry.url or entry.article_id or "").removeprefix("https://")
    return entry.title or re.sub(f"^{re.escape(answer.site)}/", "/", address)


def _count(name: str) -> Callable[[Any], str]:
    return lambda entry: f"{getattr(entry, name):,}"


def _before(answer: Paged) -> Cells:
    return {"before": lambda entry: f"{entry.before.views:,}"} if answer.before else {}


def _heading(answer: Scope, *more: str) -> Text:
    return Text(" · ".join([answer.site, _period(answer), *more]), "bold")


def _right(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def _period(answer: Scope | Range) -> str:
    since, until = answer.since, answer.until
    return f"{_time(since) if since else 'the start'} to {_time(until)}" if until else "all time"


def _time(text: str) -> str:
    return text[:16].replace("T", " ")


def _seconds(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f} s"
