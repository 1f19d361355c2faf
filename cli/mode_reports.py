"""Mode models and their fits, laid out for a person."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..admin.files import output
from ..core.formats import counted
from ..models.modes import measures
from ..models.modes.mixture import COMPONENTS, Mixture
from . import tables, terminal

Report = Mapping[str, Any]

_TYPICAL = {
    "depth": "{:,.0f} px",
    "dwell": "{:.0f} s",
    "engaged": "{:.0f} s",
    "rel. depth": "{:.0%}",
    "px/min": "{:,.0f}",
    "norm. engaged": "{:.0f} s",
}


def print_typical_views(mixture: Mixture, paces: Sequence[Sequence[float] | None] = ()) -> None:
    """The paper's Table 2. `paces` are each mode's quartiles of words a minute."""
    header = ["mode", "share", *_TYPICAL]
    typical = measures.from_features(mixture.means)
    rows = [
        [mode, f"{weight:.0%}", *map(str.format, _TYPICAL.values(), values)]
        for mode, weight, values in zip(COMPONENTS, mixture.weights, typical, strict=True)
    ]
    if any(paces):
        header.append("words/min")
        for row, pace in zip(rows, paces, strict=True):
            row.append("{0:,.0f}–{2:,.0f}".format(*pace) if pace else "–")
    tables.show(tables.plain(header, rows))


def print_fit(mixture: Mixture, report: Report) -> None:
    strata = (f"{s['site']} {s['device'] or 'no device'} {s['views']:,}" for s in report["sample"])
    print(terminal.inert(f"Fitted on {counted(report['views'], 'view')}: {'; '.join(strata)}."))
    paces = [row["words_a_minute"] for row in report["table"]]
    print_typical_views(mixture, paces)
    if any(paces):
        print("Words a minute are those of the middle half of views whose text is known.")
    changed, compared = report["changed_views"], report["compared_views"]
    print(
        f"Beside mode model {report['compared_with']}, {changed:,} of {compared:,} views that are "
        f"not bounces would change mode ({changed / compared:.1%})."
    )


def print_bic(report: Report) -> None:
    print(f"BIC on {counted(report['views'], 'view')}, by covariance type. Lower is better.")
    rows = zip(report["components"], *report["bic"].values(), strict=True)
    cells = ([count, *(f"{score:,.0f}" for score in scores)] for count, *scores in rows)
    tables.show(tables.plain(["components", *report["bic"]], cells))


def plot_bic(report: Report, target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for (kind, scores), marker in zip(report["bic"].items(), "os^D", strict=True):
        axes.plot(report["components"], scores, marker=marker, label=kind)
    axes.axvline(len(COMPONENTS), color="grey", linestyle=":")
    axes.set(xlabel="Components", ylabel="BIC (lower is better)", xticks=report["components"])
    axes.legend(title="Covariance")
    with output.replacing(target) as draft:
        figure.savefig(draft, format=target.suffix[1:].lower())
