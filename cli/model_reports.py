"""Versions and jobs, laid out for a terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from ..answers.models import Models
from .tables import plain
from .terminal import inert


def listing(answer: Models, kind: str) -> RenderableType:
    jobs = [f"Job {j.job} ({j.kind}): {j.stage or 'Waiting for its turn'}" for j in answer.jobs]
    jobs += [f"Job {j.job} ({j.kind}), {j.status}: {j.reason}" for j in answer.ended_jobs]
    if kind == "dwell":
        command, header = "retrain", ["run", "views", "MAE s", "baseline"]
        rows = [_row(entry, *_of_dwell_model(entry)) for entry in answer.models]
    else:
        command, header = "forecast fit", ["articles", "skill"]
        rows = [_row(e, f"{e['articles']:,}", f"{e['skill']:.1%}") for e in answer.forecasts]
    table = plain(["version", "", "trained", *header, "weights kept"], rows)
    return Group(
        *(Text(inert(line)) for line in jobs),
        table if rows else f"There is no version yet. Train one with: dwellctl {command}",
    )


def _of_dwell_model(entry: Mapping[str, Any]) -> list[str]:
    errors = (f"{entry['metrics'][name]['mae']:.2f}" for name in ("candidate", "baseline"))
    return [entry["mode"], f"{entry['views']:,}", *errors]


def _row(entry: Mapping[str, Any], *cells: str) -> list[object]:
    live = "live, pinned" if entry["pinned"] else "live"
    state = live if entry["live"] else "rejected" if entry.get("reason") else ""
    trained = entry["created_at"][:16].replace("T", " ")
    return [entry["version"], state, trained, *cells, "yes" if entry["kept"] else "no"]
