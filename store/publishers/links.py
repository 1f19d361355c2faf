"""Linking URLs to the ids that a publisher gives its stories. One id is one article."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Engine, Row, bindparam, delete, update
from sqlalchemy.dialects.postgresql import insert

from ...core import urls
from ...core.errors import DwellError
from .. import tables
from ..corrections import epochs, retirements
from ..postgres import locks
from . import article_names
from .article_names import Kind
from .described import STEP

# An id that comes with more is taken for another column, such as a section's. Merging its
# articles could not be undone.
MOST_URLS = 10

# A URL and an id.
Pair = tuple[str, str]


@dataclass(frozen=True)
class Linker:
    engine: Engine
    site_id: int
    kind: Kind = "cms_id"
    moves: bool = True  # whether these URLs are the current ones, under which stories are shown
    import_id: int | None = None
    taken: Container[int] = ()  # articles that are known to have another id of this kind

    def check(self, pairs: Sequence[Pair]) -> None:
        """Raise if CMS ids contradict each other, or what is stored."""
        with self.engine.connect() as connection:
            by_url, by_id = self._look_up(connection, pairs)
        ids = {url: row.cms_id for url, row in by_url.items() if row.cms_id and row.url == url}
        for url, given in pairs:
            is_linked = url in by_url and given in by_id and by_url[url].id == by_id[given].id
            if not is_linked and (had := ids.setdefault(url, given)) != given:
                raise DwellError(
                    f"{url} has the article_id {had}, so it cannot also have {given}. "
                    "Give each URL one id."
                )
        for given, its_urls in _urls_by_id(pairs).items():
            if len(its_urls) > MOST_URLS:
                raise DwellError(
                    f"The article_id {given} comes with {len(its_urls):,} URLs, which would become "
                    f"one article. Give each story an id of its own, with {MOST_URLS} URLs at most."
                )

    def without_merges(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that would not join two articles that are stored under URLs of their own."""
        with self.engine.connect() as connection:
            by_url, by_id = self._look_up(connection, pairs)
        articles = {given: row.id for given, row in by_id.items() if row.url}
        stored = [(url, given) for url, given in pairs if url in by_url]
        kept = [p for p in stored if articles.setdefault(p[1], by_url[p[0]].id) == by_url[p[0]].id]
        return kept + [(url, given) for url, given in pairs if url not in by_url]

    def link(self, pairs: Sequence[Pair]) -> None:
        """Make each pair lead to one article, in transactions that beacons can wait for."""
        merged: list[int] = []
        for step in _steps(pairs):
            with self.engine.begin() as connection:
                locks.hold_scoring_rules(connection)
                contested = self._link_new(connection, step)
            while contested:
                with self.engine.begin() as connection:
                    epochs.advance(connection)
                    targets, contested = self._join(connection, contested)
                    retirements.begin(connection, targets)
                merged += targets
        if merged:
            retirements.finish(self.engine, self.site_id, merged)

    def _link_new(self, connection: Connection, pairs: list[Pair]) -> list[Pair]:
        """Returns the pairs that change where a name leads, and so must hold batches back."""
        wanted = [url for url, _ in pairs]
        by_url = article_names.create(connection, self.site_id, "url", wanted, self.import_id)
        by_id = article_names.look_up(connection, self.site_id, self.kind, [i for _, i in pairs])
        new, contested = {}, []
        for url, given in pairs:
            at_url, known = by_url[url], by_id.get(given)
            if known and known.id == at_url.id:
                if known.url != url and self._may_move(known, given):
                    article_names.show_at(connection, known.id, url)
            elif known or self._is_taken(at_url) or at_url.id in new:
                contested.append((url, given))
            else:
                new[at_url.id] = given
        self._name(connection, new)
        return contested

    def _join(self, connection: Connection, pairs: list[Pair]) -> tuple[dict[int, int], list[Pair]]:
        """Returns the articles to merge with their targets, and the pairs that must wait for it."""
        by_url, by_id = self._look_up(connection, pairs)
        targets, later, touched = {}, [], set()
        for url, given in pairs:
            at_url, known = by_url.get(url), by_id.get(given)
            if not at_url or (known and known.id == at_url.id):
                continue
            if (both := {at_url.id, (known or at_url).id}) & touched:
                later.append((url, given))
                continue
            touched |= both
            if self._is_taken(at_url):
                if at_url.url != url:  # its story has moved on, and another has taken the URL
                    self._drop_name(connection, "url", url)
                    later += self._link_new(connection, [(url, given)])
            elif not known:
                self._name(connection, {at_url.id: given})
            elif not known.url:
                targets[known.id] = at_url.id
            elif urls.is_home(url) or urls.is_home(known.url):
                # A story may be the front page for a while, and is never merged with it.
                self._drop_name(connection, self.kind, given)
                unnamed = update(tables.articles).filter_by(id=known.id, cms_id=given)
                connection.execute(unnamed.values(cms_id=None))
                self._name(connection, {at_url.id: given})
            elif not (known.cms_id and at_url.cms_id):
                targets[at_url.id] = known.id
                if self._may_move(known, given):
                    article_names.show_at(connection, known.id, url)
        return targets, later

    def _is_taken(self, article: Row) -> bool:
        return article.id in self.taken or (self.kind == "cms_id" and article.cms_id is not None)

    def _may_move(self, article: Row, given: str) -> bool:
        """An article with a CMS id is shown wherever that id last put it."""
        return self.moves and article.cms_id == (given if self.kind == "cms_id" else None)

    def _drop_name(self, connection: Connection, kind: Kind, name: str) -> None:
        own = delete(tables.article_names).filter_by(site_id=self.site_id)
        connection.execute(own.filter_by(kind=kind, name=name))

    def _name(self, connection: Connection, ids: dict[int, str]) -> None:
        if not (rows := [{"article": article, "given": ids[article]} for article in sorted(ids)]):
            return
        article, given = bindparam("article"), bindparam("given")
        if self.kind == "cms_id":
            showing = update(tables.articles).filter_by(id=article).values(cms_id=given)
            connection.execute(showing, rows)
        naming = insert(tables.article_names).on_conflict_do_nothing()
        naming = naming.values(site_id=self.site_id, kind=self.kind, name=given, article_id=article)
        connection.execute(naming, rows)

    def _look_up(
        self, connection: Connection, pairs: Sequence[Pair]
    ) -> tuple[dict[str | None, Row], dict[str | None, Row]]:
        return (
            article_names.look_up(connection, self.site_id, "url", [url for url, _ in pairs]),
            article_names.look_up(connection, self.site_id, self.kind, [i for _, i in pairs]),
        )


def _urls_by_id(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    by_id = defaultdict(list)
    for url, given in dict.fromkeys(pairs):
        by_id[given].append(url)
    return by_id


def _steps(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Each id's first URL, then each one's second, so that no step has an id twice."""
    by_id = _urls_by_id(pairs)
    for turn in range(max(map(len, by_id.values()), default=0)):
        wanted = [(each[turn], given) for given, each in by_id.items() if turn < len(each)]
        yield from (wanted[first : first + STEP] for first in range(0, len(wanted), STEP))
