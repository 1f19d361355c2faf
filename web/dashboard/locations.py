"""Where in the dashboard a browser is: its page, site, range and filters, all held by the URL.

Every link is relative, so the dashboard also works under a proxy's path.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Engine

from ...answers import contexts
from ...answers.questions import Page, Question
from ...core import dimensions, urls
from ...core.errors import DwellError, NotFoundError
from ...core.sites import Site
from ...store.publishers import sites, tokens
from .. import access

ROWS = 50
# Each one's label, since and until.
RANGES = {
    "today": ("Today", "today", None),
    "yesterday": ("Yesterday", "yesterday", "today"),
    "week": ("7 days", "last7days", None),
    "month": ("30 days", "last30days", None),
    "all": ("All time", "all", None),
}
_DEFAULT_RANGES = {"standouts": "week", "article": "all"}
FILTERS = {
    "q": "Headline",
    "published_since": "Published since",
    **{name: dimension.label for name, dimension in dimensions.ALL.items()},
}
ON_READERS = [dimension.name for dimension in dimensions.of_views()]
_TIMES = ("range", "since", "until")


@dataclass(frozen=True)
class _Location:
    request: Request
    engine: Engine
    grant: tokens.Grant
    site: Site
    sites: list[Site]

    def context(self) -> AbstractContextManager[contexts.Context]:
        return contexts.of_site(self.engine, self.site, access.TIMEOUT_SECONDS)

    @property
    def page_name(self) -> str:
        return self.request.url.path.rpartition("/")[2]

    def all(self, name: str) -> list[str]:
        """A form sends its empty fields too."""
        return [value for value in self.request.query_params.getlist(name) if value]

    def get(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    @property
    def range(self) -> str | None:
        """One of RANGES, or None where the URL gives its own times."""
        if self.get("since") or self.get("until"):
            return None
        name = self.get("range") or _DEFAULT_RANGES.get(self.page_name, "today")
        if name not in RANGES:
            raise DwellError(f"range is {name[:60]!r}. Choose from {', '.join(RANGES)}.")
        return name

    @property
    def question(self) -> Question:
        given = None, self.get("since") or "all", self.get("until")
        _, since, until = RANGES[self.range] if self.range else given
        filters: dict[str, Any] = {name: self.get(name) for name in FILTERS}
        filters["trait"] = self.all("trait") or None
        return Question.of(since=since, until=until, **filters)

    @property
    def page(self) -> Page:
        offset = self.get("offset") or "0"
        if not (offset.isdecimal() and len(offset) < 10):
            raise DwellError(f"offset is {offset[:60]!r}. Give a number from 0 up.")
        return Page(self.get("sort") or "views", ROWS, int(offset))

    @property
    def filters(self) -> list[tuple[str, str]]:
        return [(name, value) for name in FILTERS for value in self.all(name)]

    @property
    def origin(self) -> str:
        """Where browsers reach dwell."""
        scheme = self.request.headers.get("x-forwarded-proto", self.request.url.scheme)
        return self.request.app.state.public_url or f"{scheme}://{self.request.url.netloc}"

    def here(self, **changes: Any) -> str:
        """This view with some changes, from its first row."""
        kept = {name: self.all(name) for name in self.request.query_params if name != "offset"}
        return self._link(self.page_name, kept | changes)

    def link(self, page_name: str, **changes: Any) -> str:
        """Another page, with the range and filters that apply there."""
        carried = {"article": (*_TIMES, *ON_READERS)} | dict.fromkeys(
            ("articles", "standouts", "breakdown"), (*_TIMES, *FILTERS)
        )
        kept: dict[str, Any] = {name: self.all(name) for name in carried.get(page_name, ())}
        return self._link(page_name, kept | changes)

    def download(self, route: str, *, filtered: bool = True, **more: Any) -> str:
        given = (self.question.arguments() if filtered else {}) | more | {"format": "csv"}
        return f"v1/sites/{quote(self.site.name)}/{route}?{_query(given)}"

    def _link(self, page_name: str, parameters: dict[str, Any]) -> str:
        return f"./{page_name}?{_query({'site': self.site.name} | parameters)}"


def _query(parameters: dict[str, Any]) -> str:
    return urlencode({name: value for name, value in parameters.items() if value}, doseq=True)


def _locate(request: Request, engine: access.Database) -> _Location:
    grant = access.session(request, engine)
    if not grant:
        raise HTTPException(401, "")
    with engine.connect() as connection:
        known = {h: site for h, site in sites.by_host(connection).items() if grant.covers(site)}
    if not known:
        raise NotFoundError("There is no site yet. Add one with: dwellctl site add HOST")
    host = request.query_params.get("site")
    site = known.get(urls.host_of(host)) if host else next(iter(known.values()))
    if not site:
        raise HTTPException(403, f"Your sign-in has no site {host}.")
    request.state.location = _Location(
        request, engine, grant, site, list(dict.fromkeys(known.values()))
    )
    return request.state.location


Location = Annotated[_Location, Depends(_locate)]
