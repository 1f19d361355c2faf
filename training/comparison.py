"""`dwellctl evaluate`: the paper's Table 4 on a site's own views."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Engine

from ..core.errors import DwellError
from ..core.periods import midnight
from ..core.progress import Progress
from ..core.sites import Site
from ..models.san import evaluation, loop, retraining
from . import snapshots
from .request import Request


def run(
    engine: Engine,
    site: Site,
    request: Request,
    device: str,
    progress: Progress,
    *,
    models: Sequence[str] = (),
    seeds: int = 1,
    unseen_articles: bool = False,
) -> dict[str, Any]:
    """The site's last day with views is held out. Nothing is stored."""
    by_key = {name.lower(): name for name in evaluation.MODELS}
    if unknown := {name.lower() for name in models} - by_key.keys():
        known = ", ".join(evaluation.MODELS)
        raise DwellError(f"There is no model {min(unknown)}. Choose from: {known}")
    names = [by_key[name.lower()] for name in models] or evaluation.MODELS
    hardware = loop.choose_device(device)
    views = snapshots.recent_views(engine, site, request.window_days)
    latest = datetime.fromtimestamp(views.time.max(), site.timezone)
    began = midnight(latest, site.timezone).timestamp()
    past, test = evaluation.last_day(views, began, unseen_articles=unseen_articles)
    runs = [retraining.Settings(request.epochs, request.seed + number) for number in range(seeds)]
    return {
        "site": site.name,
        "held_out_day": latest.date().isoformat(),
        "training_views": len(past),
        "held_out": len(test),
        "seeds": seeds,
        "metrics": evaluation.table(past, test, names, runs, hardware, progress),
    }
