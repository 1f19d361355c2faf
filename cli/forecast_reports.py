"""Forecasts and their validation, laid out for a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..core.formats import counted
from ..core.modes import MODES
from . import tables
from .terminal import inert

if TYPE_CHECKING:
    from ..answers.forecasts import Forecast

Report = Mapping[str, Any]

_BAR = 20


def print_sets(report: Report) -> None:
    """The paper's Table 3."""
    print(
        f"Ten-fold cross-validation on {counted(report['articles'], 'article')} "
        f"(language {report['language']}, {report['topics']} topics)."
    )
    rows = (
        [
            row["features"],
            *(f"{row['correlations'][mode]:.3f}" for mode in MODES),
            f"{row['skill']:.1%}",
        ]
        for row in report["sets"]
    )
    table = tables.plain(["features", *MODES, "skill"], rows)
    table.columns[0].overflow = "fold"
    tables.show(table)
    print("Under each mode is the correlation of forecast with outcome. Skill is the share")
    print("of the squared error of the site's average that the forecast removes.")


def print_fit(report: Report) -> None:
    print_sets(report)
    if report["beats_average"]:
        print(f"Serving {report['features']}. Skill without hindsight: {report['skill']:.1%}.")
    else:
        print("The text does no better than the site's average, so drafts get no forecast mix.")


def print_forecast(answer: "Forecast") -> None:
    print(inert(f"{answer.title or 'Untitled'} · {counted(answer.words, 'word')}"))
    _print_mixes(answer)
    if dwell := answer.dwell:
        spread = f"{dwell.low:,.0f}–{dwell.high:,.0f} s for four views in five"
        print(f"Expected dwell: {dwell.median:,.0f} s, and {spread}.")
    if answer.modes and answer.validation:
        skill, count = answer.validation.skill, answer.validation.articles
        print(f"Four articles in five fall within each range. On {count:,} held-out articles,")
        print(f"forecasts removed {skill:.0%} of the squared error of the site's average.")
    else:
        print(f"No forecast mix. {answer.reason}")
    for caution in answer.cautions:
        print(f"Caution: {caution}")
    if answer.quadratic:
        print("\nInformation gain: how like the whole the text is, by each paragraph's end.")
        for paragraph in answer.paragraphs:
            bar = "█" * round(_BAR * (paragraph.gain or 0))
            opening = inert(paragraph.text[:48])
            print(f"{paragraph.depth:4.0%} {paragraph.gain:5.2f} {bar:{_BAR}} {opening}")


def _print_mixes(answer: "Forecast") -> None:
    mixes = {
        "forecast": answer.modes,
        "low": answer.low,
        "high": answer.high,
        "site's usual": answer.usual,
        "outcome": answer.outcome.modes if answer.outcome else None,
    }
    if known := {name: mix for name, mix in mixes.items() if mix}:
        rows = ([mode, *(f"{mix[mode]:.0%}" for mix in known.values())] for mode in MODES)
        tables.show(tables.plain(["mode", *known], rows))
