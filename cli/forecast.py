"""`forecast`."""

import enum
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import DwellError
from . import options, terminal

app = typer.Typer(help="How a draft will be read.", no_args_is_help=True)

Topics = Annotated[
    int | None,
    typer.Option(min=2, max=200, help="By default one for every 20 articles, from 5 to 50."),
]


class Format(enum.StrEnum):
    text = "text"
    markdown = "markdown"
    html = "html"


_BY_EXTENSION = {
    **dict.fromkeys(("", ".txt", ".text"), Format.text),
    **dict.fromkeys((".md", ".markdown"), Format.markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), Format.html),
}


@app.command()
def fit(site: options.Site = None, topics: Topics = None, json: options.Json = False) -> None:
    """Learn from the site's articles, and serve the features that validate best."""
    from ..jobs import runner
    from . import forecast_reports, wiring

    with wiring.open_site(site) as (engine, found), terminal.stages() as progress:
        report = runner.run(engine, "forecast", found.id, {"topics": topics}, progress)
    if report["status"] == "unchanged":
        raise DwellError(report["reason"])
    (terminal.print_json if json else forecast_reports.print_fit)(report)


@app.command()
def evaluate(site: options.Site = None, topics: Topics = None, json: options.Json = False) -> None:
    """Compare every set of features, from before publication and after. Nothing is stored."""
    from ..training import forecasts
    from . import forecast_reports, wiring

    with wiring.open_site(site) as found, terminal.stages() as progress:
        report = forecasts.evaluate(*found, progress, topics)
    (terminal.print_json if json else forecast_reports.print_sets)(report)


@app.command()
def draft(
    file: Annotated[Path, typer.Argument(help="A .txt, .md or .html, or - for standard input.")],
    title: Annotated[str | None, typer.Option(help="By default, its main heading.")] = None,
    format: Annotated[Format | None, typer.Option(help="By default, by its extension.")] = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """Forecast a draft's mix of modes, its dwell and its information gain."""
    from ..answers import contexts, forecasts
    from ..training.serving import LiveModels
    from . import forecast_reports, wiring

    format = format or _BY_EXTENSION.get(file.suffix.lower())
    if not format:
        raise DwellError(f"{file} is not a .txt, .md or .html. Save it as one, or give --format.")
    text = _read(file)
    with wiring.open_site(site) as found, contexts.of_site(*found) as context:
        answer = forecasts.draft(context, LiveModels(), forecasts.Draft(text, title, format.value))
    (terminal.print_json if json else forecast_reports.print_forecast)(answer)


@app.command()
def article(url: str, site: options.Site = None, json: options.Json = False) -> None:
    """Show a published article's forecast beside how it was read."""
    from ..answers import contexts, forecasts
    from ..training.serving import LiveModels
    from . import forecast_reports, wiring

    with wiring.open_site(site) as found, contexts.of_site(*found) as context:
        answer = forecasts.article(context, LiveModels(), url)
    (terminal.print_json if json else forecast_reports.print_forecast)(answer)


def _read(file: Path) -> str:
    content = sys.stdin.buffer.read() if file == Path("-") else file.read_bytes()
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise DwellError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
