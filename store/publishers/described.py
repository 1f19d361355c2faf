"""What describes an article, and whose word counts: the publisher's, then a feed's, then the
fetched page's, and last what the views agree on."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Connection

from ...core import ballots, bylines, private, texts
from ...core.ballots import Ballot, Vote
from ...core.records import Observation
from .. import sql
from ..postgres import batches
from .articles import FEED, FROM_PAGES, PAGE, SUPPLIED

# So many are written in one transaction, since beacons for a locked article must wait.
STEP = 500
KEPT_HEADLINES = 50

FIELDS = (*FROM_PAGES, "tags", "image", "text")

_RANKS = {None: 0, PAGE: 1, FEED: 2}


def origin_of_import(number: int) -> str:
    return f"import {number}"


def _rank(origin: str | None) -> int:
    return _RANKS.get(origin, len(_RANKS))


class Headline(msgspec.Struct):
    title: str
    since: datetime | None  # None if it is older than this list


class Described(msgspec.Struct, gc=False):
    id: int
    title: str | None
    author: str | None
    authors: list[str]
    section: str | None
    published_at: datetime | None
    tags: list[str] | None
    image: str | None
    text: str | None
    origins: dict[str, str]  # of each field that is not from beacons
    headlines: list[Headline]  # the oldest first
    ballot: Ballot
    fetch_after: datetime | None
    fetch_attempts: int

    def take(self, origin: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """Take the values that are given, where none from a better origin is held.

        `authors` may come with `author`. Returns what was replaced, for `restore`.
        """
        before = {}
        for name in FIELDS:
            held, value = self.origins.get(name), given.get(name)
            if value is None or _rank(origin) < _rank(held):
                continue
            old = self._values(name)
            self._set(name, value, given.get("authors"))
            is_new = old != self._values(name) or _rank(origin) > _rank(held)
            if is_new or origin == SUPPLIED:
                self.origins[name] = origin
            if is_new and old[name] is not None and held != origin:
                before[name] = {"origin": held, "values": msgspec.to_builtins(old)}
        if self.text is not None:
            self.fetch_after = None
        return before

    def restore(self, origin: str, before: Mapping[str, Any]) -> None:
        """Take back whatever is still from this origin."""
        for name in [name for name, held in self.origins.items() if held == origin]:
            old = before.get(name, {"origin": None, "values": {name: None}})
            if name == "title" and self.title != old["values"]["title"]:
                self.headlines = self.headlines[:-1]
            if name == "author":
                self.authors = [""]
            for field, value in old["values"].items():
                setattr(self, field, msgspec.convert(value, _TYPES[field]))
            del self.origins[name]
            self.origins |= {name: old["origin"]} if old["origin"] else {}
        self.ballot.agreed = None
        if self.text is None:
            self._fetch_again()

    def absorb(self, other: "Described") -> None:
        """Keep what a merged article knew better."""
        had_title = self.title is not None
        for name in FIELDS:
            origin, value = other.origins.get(name), getattr(other, name)
            is_better = _rank(origin) > _rank(self.origins.get(name)) or getattr(self, name) is None
            if value is not None and is_better:
                self._set(name, value, other.authors)
                self.origins |= {name: origin} if origin else {}
        if not had_title:
            self.ballot, self.headlines = other.ballot, other.headlines
        if self.text is not None:
            self.fetch_after = None

    def hear(self, view: Observation, now: float) -> None:
        """Count a view's description, and take what wins with it."""
        ballot, vote = self.ballot, vote_of(view)
        # A time that is still to come was a wrong clock's.
        ballot.votes = [old for old in ballot.votes if old.started_at <= now]
        if ballot.agreed is None:
            own = (None if name in self.origins else getattr(self, name) for name in FROM_PAGES)
            ballot.agreed = ballots.marks_of(*own)
        had_title = bool(ballot.agreed[0])
        is_only_view = [old.view for old in ballot.votes] == [vote.view]
        for field in ballot.cast(vote):
            name = FROM_PAGES[field]
            if name not in self.origins:
                # A page's title often changes as it loads, and that is no change of headline.
                self.headlines = [] if name == "title" and is_only_view else self.headlines
                since = datetime.fromtimestamp(ballot.since(field), UTC)
                self._set(name, getattr(view, name), view.authors, since)
            elif name == "title" and had_title and self.origins[name] == PAGE:
                self._fetch_again()

    def drop_addresses(self) -> bool:
        """Hide the e-mail addresses in what beacons gave, and say whether there were any."""
        before = msgspec.json.encode(self)
        for name in {"title", "author", "section"} - self.origins.keys():
            if private.has_address(text := getattr(self, name) or ""):
                self._set(name, private.without_addresses(text), None)
                self.ballot.agreed = None
        earlier = (old for old in self.headlines[:-1] if not private.has_address(old.title))
        self.headlines = [*earlier, *self.headlines[-1:]]
        return msgspec.json.encode(self) != before

    def forget_beacons(self) -> None:
        for name in set(FROM_PAGES) - self.origins.keys():
            setattr(self, name, None)
        self.authors = self.authors if self.author else [""]
        self.headlines, self.ballot = self.headlines[-1:] if self.title else [], Ballot()

    def _fetch_again(self) -> None:
        self.fetch_after, self.fetch_attempts = datetime.now(UTC), 0

    def _values(self, name: str) -> dict[str, Any]:
        return {name: getattr(self, name)} | ({"authors": self.authors} if name == "author" else {})

    def _set(
        self, name: str, value: Any, authors: Sequence[str] | None, since: datetime | None = None
    ) -> None:
        if name == "title" and value != self.title:
            headline = Headline(value, since or datetime.now(UTC))
            self.headlines = [*self.headlines, headline][-KEPT_HEADLINES:]
        if name == "author":
            self.authors = list(authors or bylines.names(value))[: texts.AUTHORS] or [""]
        setattr(self, name, value)


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Described)}
_decoder = msgspec.json.Decoder(Described)


def vote_of(view: Observation) -> Vote:
    marks = ballots.marks_of(view.title, view.author, view.section, view.published_at)
    return Vote(round(view.started_at, 3), hash(view.view) % 2**48, marks)


def read(connection: Connection, ids: Sequence[int], *, with_text: bool = False) -> list[Described]:
    """They stay locked until the transaction ends."""
    given = {"with_text": with_text, **batches.as_arrays({"ids": ids}, ["ids"])}
    found = connection.scalars(sql.statement("hold_articles"), given) if ids else ()
    return list(map(_decoder.decode, found))


@contextlib.contextmanager
def editing(
    connection: Connection, ids: Sequence[int], *, with_text: bool = False
) -> Iterator[dict[int, Described]]:
    """Lock those of the articles that exist, and write back any that the block changes."""
    held = {article.id: article for article in read(connection, ids, with_text=with_text)}
    before = list(map(msgspec.json.encode, held.values()))
    yield held
    after = map(msgspec.json.encode, held.values())
    if changed := [new for old, new in zip(before, after, strict=True) if new != old]:
        given = {"articles": f"[{b','.join(changed).decode()}]", "with_text": with_text}
        connection.execute(sql.statement("save_articles"), given)
