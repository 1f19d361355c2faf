"""The commands that answer what the dashboard and the API do."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..answers import questions
from ..answers.questions import DEFAULT_LIMIT, Page, Question
from ..core.errors import DwellError
from . import options, settings, terminal

if TYPE_CHECKING:
    from ..answers.contexts import Context

app = typer.Typer()

Url = Annotated[str, typer.Argument(help="Its URL, in any form, or its CMS id.")]
OneArticle = Annotated[str | None, typer.Option(help="Only this article, by URL or CMS id.")]
Compare = Annotated[bool, typer.Option("--compare", help="Add the figures of the period before.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print the first table as CSV.")]
Limit = Annotated[int, typer.Option(help="How many to list.")]


def _command(function: Callable[..., None]) -> Any:
    return app.command()(questions.spread(lambda meaning: typer.Option(help=meaning))(function))


@_command
def article(
    url: Url,
    question: Question,
    site: options.Site = None,
    compare: Compare = False,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """Show how one article was read, over all time by default."""
    from ..answers import totals

    answer = _ask(
        site or options.host_in(url),
        lambda context: totals.article(context, url, question, compare),
    )
    _show(answer, "figures", json, csv)


@_command
def summary(
    question: Question,
    site: options.Site = None,
    compare: Compare = False,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """Show how a whole site was read, over all time by default."""
    from ..answers import totals

    _show(
        _ask(site, lambda context: totals.summary(context, question, compare)), "figures", json, csv
    )


@_command
def top(
    question: Question,
    page: Page,
    site: options.Site = None,
    compare: Compare = False,
    live: Annotated[bool, typer.Option("--live", help="Follow the views open now.")] = False,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """List the top articles, of the last 24 hours by default."""
    from ..answers import lists

    if not live:
        answer = _ask(site, lambda context: lists.top(context, question, page, compare))
        return _show(answer, "ranking", json, csv)
    plain = question == Question() and not (page.offset or compare or csv)
    if not plain or page.sort not in ("views", "reading_now"):
        raise DwellError("--live ranks by readers now. It takes only --site, --limit and --json.")
    return _follow(site, page.limit, json)


@_command
def breakdown(
    by: Annotated[str, typer.Argument(help=questions.BREAKDOWNS)],
    question: Question,
    page: Page,
    url: OneArticle = None,
    site: options.Site = None,
    compare: Compare = False,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """Show the measures by section, author, source or the like, of 24 hours by default."""
    from ..answers import lists

    answer = _ask(
        site or options.host_in(url),
        lambda context: lists.breakdown(context, by, question, page, url, compare),
    )
    _show(answer, "breakdown", json, csv)


@_command
def series(
    question: Question,
    url: OneArticle = None,
    interval: Annotated[str | None, typer.Option(help=questions.INTERVALS)] = None,
    site: options.Site = None,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """Show the measures over time."""
    from ..answers import totals

    answer = _ask(
        site or options.host_in(url),
        lambda context: totals.series(context, question, url, interval),
    )
    _show(answer, "series", json, csv)


@_command
def drop_off(
    url: Url,
    question: Question,
    site: options.Site = None,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """Show how far down an article its readers got."""
    from ..answers import drop_offs

    answer = _ask(
        site or options.host_in(url), lambda context: drop_offs.of(context, url, question)
    )
    _show(answer, "drop_off", json, csv)


@_command
def standouts(
    question: Question,
    site: options.Site = None,
    limit: Limit = DEFAULT_LIMIT,
    json: options.Json = False,
    csv: Csv = False,
) -> None:
    """List the articles read far more, or less, than is usual for their length."""
    from ..answers import standouts

    _show(
        _ask(site, lambda context: standouts.of(context, question, limit)), "standouts", json, csv
    )


@_command
def status(site: options.Site = None, json: options.Json = False, csv: Csv = False) -> None:
    """Show what became of the last day's beacons. It exits with 1 if some are stuck or lost."""
    from ..answers import contexts, status, stream
    from . import wiring

    with wiring.open_site(site) as (engine, found):
        behind = stream.of(settings.broker(), engine)
        with contexts.of_site(engine, found) as context:
            answer = status.of(context, behind, every_site=True)
    _show(answer, "status", json, csv)
    if behind.problems:
        raise typer.Exit(1)


def _ask(site: str | None, answer: Callable[["Context"], object]) -> object:
    from ..answers import contexts
    from . import wiring

    with wiring.open_site(site) as found, contexts.of_site(*found) as context:
        return answer(context)


def _show(answer: object, layout: str, json: bool, csv: bool) -> None:
    if json:
        terminal.print_json(answer)
    elif csv:
        from ..answers import tables

        lines = tables.to_csv(answer).splitlines(keepends=True)
        sys.stdout.writelines(
            (terminal.inert(x) + "\n" for x in lines) if sys.stdout.isatty() else lines
        )
    else:
        from . import reports, tables

        tables.show(getattr(reports, layout)(answer))


def _follow(site: str | None, limit: int, json: bool) -> None:
    from ..answers import contexts, live
    from . import reports, tables, wiring

    with wiring.open_site(site) as found, tables.screen() as draw:
        while True:
            with contexts.of_site(*found) as context:
                answer = live.now(context, limit)
            if json:
                terminal.print_json(answer)
            else:
                draw(reports.live(answer))
            time.sleep(1)
