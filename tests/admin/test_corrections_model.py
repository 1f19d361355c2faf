"""Seeded mixes of beacons, imports and corrections, against a plain model of what they mean."""

import random
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from dwell.admin import corrections, import_views, prune
from dwell.admin.files.tables import Options
from dwell.answers import contexts, lists, totals
from dwell.answers.questions import Page, Question
from dwell.core.periods import midnight
from dwell.store.corrections import imports
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import observation

URLS = [f"https://news.example/{name}" for name in "abcdef"]
DEVICES = ["mobile", "desktop"]
ALL = Question(since="all")


@dataclass(eq=False)
class Article:
    url: str
    made_by: int | None


@dataclass
class View:
    article: Article
    start: float
    device: str
    dwell: int
    seq: int = 0
    import_number: int | None = None


@dataclass
class Model:
    articles: dict = field(default_factory=dict)  # by each of their URLs
    views: dict = field(default_factory=dict)
    removed_at: dict = field(default_factory=dict)
    removed_views: set = field(default_factory=set)
    imports: list = field(default_factory=list)
    horizon: float = 0

    def receive(self, seen):
        if seen.seen_at <= self.removed_at.get(seen.url, 0) or seen.view in self.removed_views:
            return
        article = self.articles.setdefault(seen.url, Article(seen.url, None))
        if held := self.views.get(seen.view):
            if seen.seq > held.seq:
                held.seq, held.dwell = seen.seq, seen.dwell
        elif seen.started_at >= self.horizon:
            self.views[seen.view] = View(
                article, seen.started_at, seen.device, seen.dwell, seen.seq
            )

    def load(self, rows, number):
        for row in rows:
            url, *rest = row
            article = self.articles.setdefault(url, Article(url, number or -1))
            if row not in self.views and rest[0] >= self.horizon:
                self.views[row] = View(article, *rest, import_number=number)
        self.imports.append(number) if number else self.drop_unused()

    def undo(self, number):
        self.imports.remove(number)
        self.views = {key: v for key, v in self.views.items() if v.import_number != number}
        self.drop_unused()

    def drop_unused(self):
        used = {view.article for view in self.views.values()}
        kept = (None, *self.imports)
        self.articles = {u: a for u, a in self.articles.items() if a in used or a.made_by in kept}

    def merge(self, source, target):
        self.articles = {url: target if a is source else a for url, a in self.articles.items()}
        for view in self.views.values():
            view.article = target if view.article is source else view.article

    def remove(self, article):
        self.removed_at |= {url: time.time() for url, a in self.articles.items() if a is article}
        self.articles = {url: a for url, a in self.articles.items() if a is not article}
        self.removed_views |= {key for key, view in self.views.items() if view.article is article}
        self.views = {key: view for key, view in self.views.items() if view.article is not article}


class Operator:
    """Does each thing to dwell and to the model."""

    def __init__(self, engine, site, folder, seed):
        self.engine, self.site, self.folder = engine, site, folder
        self.chance, self.model, self.worker = random.Random(seed), Model(), Ingest(engine)
        self.today = midnight(datetime.now(UTC), site.timezone)
        self.topic, self.live, self.files = [], [], []
        self.done = Counter()

    def past(self):
        day = self.today - timedelta(days=self.chance.randrange(3, 9))
        return day.timestamp() + 900 * self.chance.randrange(40, 43) + self.chance.randrange(900)

    def beacons(self):
        chance, now = self.chance, time.time()
        batch = []
        for _ in range(6):
            is_live = chance.random() < 0.4
            start = now - 30 if is_live else self.past()
            batch.append(
                observation(
                    view=uuid.UUID(int=chance.getrandbits(128)),
                    url=chance.choice(URLS),
                    referrer=chance.choice([None, None, *URLS]),
                    device=chance.choice(DEVICES),
                    started_at=start,
                    seen_at=now if is_live else start + 30,
                    visible=is_live and chance.random() < 0.5,
                    dwell=chance.randrange(1, 200),
                )
            )
            self.live += batch[-1:] * is_live
        for earlier in chance.sample(self.live, min(2, len(self.live))):
            later = {"seq": len(self.topic) + len(batch), "seen_at": now, "visible": False}
            given = {name: getattr(earlier, name) for name in earlier.__struct_fields__}
            batch.append(observation(**given | later | {"dwell": chance.randrange(200, 400)}))
        self.topic += batch
        self.worker.write(batch)
        for each in batch:
            self.model.receive(each)

    def replay(self):
        self.chance.choice([self.worker, Ingest(self.engine)]).write(self.topic)
        for each in self.topic:
            self.model.receive(each)

    def load(self):
        chance = self.chance
        rows = [
            (chance.choice(URLS), self.past(), chance.choice(DEVICES), chance.randrange(1, 200))
            for _ in range(8)
        ]
        self.files.append(rows := chance.choice([rows, rows, *self.files[-2:]]))
        lines = ["url,started_at,device,dwell", *(",".join(map(str, row)) for row in rows)]
        (path := self.folder / "views.csv").write_text("\n".join(lines))
        self.model.load(rows, import_views.run(self.engine, self.site, [path], Options()).number)

    def undo(self):
        if self.model.imports:
            with self.engine.connect() as connection:
                found = imports.get(connection, number := self.chance.choice(self.model.imports))
                count, _ = imports.count(connection, found)
            assert count == sum(v.import_number == number for v in self.model.views.values())
            corrections.undo(self.engine, found, count)
            self.model.undo(number)

    def merge(self):
        if len(set(self.model.articles.values())) > 1:
            pair = self.some_urls(2)
            while self.model.articles[pair[0]] is self.model.articles[pair[1]]:
                pair = self.some_urls(2)
            with self.engine.connect() as connection:
                source, target = corrections.to_merge(connection, self.site, *pair)
            corrections.merge(self.engine, self.site, source.id, target.id)
            self.model.merge(*map(self.model.articles.get, pair))

    def remove(self):
        for url in self.some_urls(1) if self.model.articles else ():
            with self.engine.connect() as connection:
                chosen = corrections.to_remove(connection, self.site, [url], [])
            corrections.remove(self.engine, self.site, chosen)
            self.model.remove(self.model.articles[url])

    def prune(self):
        horizon = self.today - timedelta(days=self.chance.randrange(4, 8))
        self.done["pruned"] += sum(prune.run(self.engine, self.site, horizon))
        self.model.horizon = max(self.model.horizon, horizon.timestamp())

    def some_urls(self, count):
        return self.chance.sample(sorted(self.model.articles), count)

    def check(self):
        def expected(key, views):
            groups = {}
            for view in views:
                groups.setdefault(key(view), []).append(view.dwell)
            return {name: (len(d), round(sum(d) / len(d), 3)) for name, d in groups.items()}

        def figures(key, entries):
            return {key(each): (each.views, each.dwell_mean) for each in entries if each.views}

        views = self.model.views.values()
        with contexts.of_site(self.engine, self.site) as context:
            listed = lists.top(context, ALL, Page()).articles
            assert figures(lambda a: a.url, listed) == expected(lambda v: v.article.url, views)
            groups = lists.breakdown(context, "device", ALL, Page()).groups
            assert figures(lambda g: g.name, groups) == expected(lambda v: v.device, views)
            for device in None, "mobile":
                question = Question.of(since="10d", device=device)
                series = totals.series(context, question, interval="quarter")
                step = 900 if series.interval == "quarter" else 86_400
                wanted = [view for view in views if device in (None, view.device)]
                assert figures(
                    lambda point: datetime.fromisoformat(point.at).timestamp(), series.points
                ) == expected(lambda view, step=step: view.start // step * step, wanted)
                self.done["blurred"] += step > 900


@pytest.mark.parametrize("seed", range(4))
def test_the_totals_always_equal_a_plain_model(engine, site, tmp_path, seed):
    operator = Operator(engine, site, tmp_path, seed)
    steps = ["beacons"] * 10 + ["load"] * 5 + ["merge", "remove", "undo", "replay", "prune"] * 3
    operator.chance.shuffle(steps)
    for step in ["beacons", "load", *steps, "replay"]:
        getattr(operator, step)()
        operator.check()
    stored.assert_rollups_equal_rows(engine)
    assert operator.done["pruned"]
    assert stored.count(engine, "articles") == len(set(operator.model.articles.values()))
    assert stored.count(engine, "set_aside") == stored.count(engine, "retired_articles") == 0
