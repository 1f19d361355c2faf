"""Views in, and answers out, at a fixed moment."""

import inspect
from datetime import UTC, datetime, timedelta

from dwell.answers import lists, live, standouts, totals
from dwell.answers.asking import Asking
from dwell.answers.questions import Page, Question
from dwell.store.publishers import sites
from dwell.store.totals import recounts
from dwell.stream.ingest import Ingest
from tests.support.samples import observation

NOW = datetime(2026, 10, 26, 12, 5, tzinfo=UTC)
ANSWERS = vars(lists) | vars(totals) | {"live": live.now, "standouts": standouts.of}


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
            return kind(**{key: options.pop(key) for key in [*options] if hasattr(kind, key)})

        answer = ANSWERS[name]
        for key, parameter in inspect.signature(answer).parameters.items():
            if parameter.annotation in (Question, Page):
                options[key] = taken(parameter.annotation)
        with self._engine.connect() as connection:
            ask = Asking(connection, self.site, NOW + timedelta(seconds=after))
            return answer(ask, *arguments, **options)


def starting(moment):
    return {"started_at": moment.timestamp()}
