"""Each observation's article, found or created, and described as its views describe it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from ..core import ballots, private, urls
from ..core.ballots import Ballot
from ..core.errors import DwellError
from ..core.records import Observation
from ..core.sites import Site
from ..store.corrections import epochs
from ..store.intake import allowances
from ..store.postgres import locks
from ..store.publishers import article_names, articles, described, sites
from ..store.traffic.views import CLOCK_SKEW
from .recurrence import Recurrence

_OTHER = {"title": "Other pages, past the day's limit on new ones"}

_description = attrgetter("url", *articles.FROM_PAGES)


class KnownArticle(NamedTuple):
    site_id: int
    id: int
    is_other: bool  # whether it stands for every URL past the day's limit


class KnownArticles:
    def __init__(self, engine: Engine, epoch: int, recurrence: Recurrence) -> None:
        self._engine, self._epoch, self._recurrence = engine, epoch, recurrence
        self._known: dict[str, KnownArticle] = {}
        self._aliases: set[str | None] = {None}
        self._ballots = defaultdict[int, Ballot](Ballot)  # as this process last saw them
        self._settled: set[tuple] = set()  # URLs with descriptions that can change nothing

    def __len__(self) -> int:
        return len(self._known) + len(self._aliases) + len(self._settled)

    def at(self, urls: Iterable[str]) -> Iterator[KnownArticle]:
        """The articles at URLs that `learn` has met."""
        return map(self._known.__getitem__, urls)

    def learn(self, observations: Sequence[Observation]) -> None:
        """Know each one's article from now on. Nothing is written unless there is news."""
        said = set(map(_description, observations)) - self._settled
        self._find_or_create(observations, {url for url, *_ in said})
        if aliases := set(map(attrgetter("alias"), observations)) - self._aliases:
            self._add_aliases({each.alias: each.url for each in observations}, aliases)
        open_to_votes = set()
        for description in said:
            if not (article := self._known[description[0]]).is_other:
                if self._ballots[article.id].is_settled_on(ballots.marks_of(*description[1:])):
                    self._settled.add(description)
                else:
                    open_to_votes.add(article.id)
        if open_to_votes and (voters := self._voters(observations, open_to_votes)):
            self._hear(voters)

    def _voters(
        self, observations: Sequence[Observation], ids: set[int]
    ) -> dict[int, list[Observation]]:
        """The latest views of each of these articles, if any of them would change its ballot."""
        views: defaultdict[int, dict] = defaultdict(dict)
        theirs = (each for each in observations if self._known[each.url].id in ids)
        for each in sorted(theirs, key=attrgetter("seq")):
            if any(_description(each)[1:]):
                views[self._known[each.url].id][each.view] = each
        voters = {}
        for article, own in views.items():
            latest = sorted(own.values(), key=attrgetter("started_at"))[-ballots.VOTERS :]
            if any(map(self._ballots[article].takes, map(described.vote_of, latest))):
                voters[article] = latest
        return voters

    def _hear(self, voters: dict[int, list[Observation]]) -> None:
        now = time.time() + CLOCK_SKEW.total_seconds()
        with self._engine.begin() as connection, described.editing(connection, [*voters]) as held:
            for article in held.values():
                for view in filter(_names_nobody, voters[article.id]):
                    article.hear(view, now)
        if any(len(self._ballots[article].votes) == ballots.VOTERS for article in held):
            self._settled.clear()  # since views that agree must now be counted too
        self._ballots |= {article.id: article.ballot for article in held.values()}

    def _add_aliases(self, urls_by_alias: dict[str | None, str], new: set[str | None]) -> None:
        found = ((alias, self._known[urls_by_alias[alias]]) for alias in filter(None, new))
        aliases = [(at.site_id, urls.parse(a).article, at.id) for a, at in found if not at.is_other]
        with self._engine.begin() as connection:
            self._hold_epoch(connection)
            article_names.add_aliases(connection, aliases)
        self._aliases |= new

    def _find_or_create(self, observations: Sequence[Observation], given: set[str]) -> None:
        doubtful = {url for url in given if url not in self._known or self._known[url].is_other}
        if not doubtful:
            return
        brought = ((each.url, each.view) for each in observations if each.url in doubtful)
        recurring = self._recurrence.count("articles", brought).keys()
        if not (wanted := (doubtful - self._known.keys()) | recurring):
            return
        day, found = datetime.fromtimestamp(observations[-1].seen_at, UTC).date(), {}
        with self._engine.begin() as connection:
            self._hold_epoch(connection)
            for site, names in _by_site(connection, wanted):
                known = article_names.look_up(connection, site.id, "url", list(names.values()))
                new = [name for name in dict.fromkeys(names.values()) if name not in known]
                taken = new and allowances.take(
                    connection, site.id, "articles", day, new, recurring
                )
                known |= article_names.create(connection, site.id, "url", taken)
                other = _other(connection, site) if len(taken) < len(new) else 0
                for url, name in names.items():
                    article = known[name].id if name in known else other
                    found[url] = KnownArticle(site.id, article, name not in known)
        self._known |= found

    def _hold_epoch(self, connection: Connection) -> None:
        locks.hold_scoring_rules(connection)
        epochs.require(connection, self._epoch)


def _by_site(connection: Connection, given: set[str]) -> list[tuple[Site, dict[str, str]]]:
    """For each site, its URLs as given and as they are stored."""
    known_sites = sites.by_host(connection)
    by_site: defaultdict[Site, dict[str, str]] = defaultdict(dict)
    for url in sorted(given):
        # Anyone with access to the topic can write to it, so the URL is checked again.
        link = urls.parse(url)
        if link.host not in known_sites:
            raise DwellError(sites.unknown_host(link.host))
        by_site[known_sites[link.host]][url] = link.article
    return sorted(by_site.items(), key=lambda pair: pair[0].id)


def _other(connection: Connection, site: Site) -> int:
    (article,) = article_names.create(connection, site.id, "url", [urls.other_of(site)]).values()
    with described.editing(connection, [article.id]) as held:
        held[article.id].take(articles.SUPPLIED, _OTHER)
    return article.id


def _names_nobody(view: Observation) -> bool:
    """An earlier release's records may hold addresses."""
    return not any(private.has_address(t) for t in (view.title, view.author, view.section) if t)
