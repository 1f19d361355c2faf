"""Views in, and answers out, at a fixed moment."""

import inspect
from datetime import UTC, datetime, timedelta

import msgspec

from dwell.answers import drop_offs, forecasts, lists, live, standouts, totals
from dwell.answers.contexts import Context
from dwell.answers.questions import Page, Question
from dwell.store.publishers import sites
from dwell.store.totals import recounts
from dwell.stream.ingest import Ingest
from dwell.training.serving import LiveModels
from tests.support.samples import observation

NOW = datetime(2026, 10, 26, 12, 5, tzinfo=UTC)
ANSWERS = vars(lists) | vars(totals) | {"live": live.now, "standouts": standouts.of}
ANSWERS["drop_off"] = drop_offs.of


class Newsroom:
    def __init__(self, engine):
        self._engine = engine
        self.move_to("UTC")

    def move_to(self, zone):
        with self._engine.begin() as connection:
            self.site = sites.add(connection, "news.example", timezone=zone)
        list(recounts.mend(self._engine, self.site.id))

    def sees(self, *views):
        fixed = {"started_at": NOW.timestamp() - 100, "seen_at": NOW.timestamp()}
        Ingest(self._engine).write([observation(**fixed | view) for view in views])

    def ask(self, name, *arguments, after=0, **options):
        def taken(kind):
            return kind.of(
                **{key: options.pop(key) for key in [*options] if key in kind.parameters()}
            )

        answer = ANSWERS[name]
        for key, parameter in inspect.signature(answer).parameters.items():
            if parameter.annotation in (Question, Page):
                options[key] = taken(parameter.annotation)
        with self._engine.connect() as connection:
            context = Context(connection, self.site, NOW + timedelta(seconds=after))
            return msgspec.to_builtins(answer(context, *arguments, **options))


def starting(moment):
    return {"started_at": moment.timestamp()}


def forecast_of(text, engine, site, models=None):
    with engine.connect() as connection:
        context, draft = Context(connection, site, NOW), forecasts.Draft(text)
        return msgspec.to_builtins(forecasts.draft(context, models or LiveModels(), draft))
