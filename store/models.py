"""Every kind of model has one life: numbered versions, of which one is live."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, Literal, TypeVar

from sqlalchemy import (
    Connection,
    Row,
    Update,
    bindparam,
    exists,
    func,
    insert,
    literal_column,
    select,
    update,
)

from ..core.errors import NotFoundError
from .postgres import database
from .tables import NO_SITE, hosts, models, sites, views

Kind = Literal["dwell", "forecast", "modes"]
Loaded = TypeVar("Loaded")

# So many of the latest keep their weights, or a schedule would fill a disk. Every report is kept.
KEPT_WEIGHTS: dict[Kind, int] = {"dwell": 20, "forecast": 5}

_OF_ONE = (models.c.site_id == bindparam("of_site")) & (models.c.kind == bindparam("of_kind"))
_LISTED = select(
    *models.c["version", "created_at", "report", "live", "pinned"],
    models.c.content.is_not(None).label("kept"),
).where(_OF_ONE)
# The revision changes whenever the row does.
_LIVE = select(models.c.version, models.c.pinned, literal_column("xmin").label("revision")).where(
    _OF_ONE, models.c.live
)


@dataclass(frozen=True)
class Versions:
    """Those of one kind of model, for one site. The mode mixture belongs to no one site."""

    connection: Connection
    kind: Kind
    site_id: int = NO_SITE

    def hold(self) -> None:
        """No other transaction adds a version or changes the live one until this one ends."""
        lock = func.pg_advisory_xact_lock(func.hashtext(f"model {self.kind}"), self.site_id)
        self.connection.execute(select(lock))

    def live(self) -> Row | None:
        """The live `version`, with its `revision` and whether it is `pinned`."""
        return self._execute(_LIVE).first()

    def live_version(self) -> int | None:
        return self._execute(_LIVE).scalar()

    def listing(self) -> Sequence[Row]:
        """Each version without its content, the newest first."""
        return self._execute(_LISTED.order_by(models.c.version.desc())).all()

    def get(self, version: int) -> Row | None:
        return self._execute(_LISTED.where(models.c.version == version)).first()

    def content(self, version: int) -> bytes:
        query = select(models.c.content).filter_by(
            site_id=self.site_id, kind=self.kind, version=version
        )
        # In binary, since text would be hexadecimal and twice the size.
        compiled = query.compile(self.connection)
        driver = database.driver(self.connection)
        row = driver.execute(str(compiled).encode(), compiled.params, binary=True).fetchone()
        if not row or not row[0]:
            raise self._gone(version)
        return row[0]

    def add(self, report: dict[str, Any], content: bytes) -> int:
        """Store the next version, which is not yet live, and return its number."""
        self.hold()
        version = 1 + (
            self._execute(select(func.max(models.c.version)).where(_OF_ONE)).scalar() or 0
        )
        key = {"site_id": self.site_id, "kind": self.kind, "version": version}
        self.connection.execute(insert(models), key | {"report": report, "content": content})
        if kept := KEPT_WEIGHTS.get(self.kind):
            old = models.c.version <= version - kept, ~models.c.live, models.c.content.is_not(None)
            self._execute(_update(*old).values(content=None))
        return version

    def rewrite(self, version: int, content: bytes) -> None:
        self._execute(_update(models.c.version == version).values(content=content))

    def make_live(self, version: int, *, pinned: bool = False) -> None:
        """This also rolls back. A version that is `pinned` is left alone by every schedule."""
        self.hold()
        if not ((found := self.get(version)) and found.kept):
            raise self._gone(version)
        self._execute(_update(models.c.live).values(live=False, pinned=False))
        self._execute(_update(models.c.version == version).values(live=True, pinned=pinned))

    def _execute(self, statement: Any) -> Any:
        return self.connection.execute(statement, {"of_site": self.site_id, "of_kind": self.kind})

    def _gone(self, version: int) -> NotFoundError:
        option = "" if self.kind == "dwell" else f" --kind {self.kind}"
        lacking = "are no weights of" if self.get(version) else "is no"
        return NotFoundError(f"There {lacking} version {version}. See: dwellctl model list{option}")


class LiveCache(Generic[Loaded]):
    """Keeps each site's live version in memory, until it is replaced or rewritten."""

    def __init__(self, kind: Kind, load: Callable[[Versions, int], Loaded]) -> None:
        self._kind: Kind = kind
        self._load = load
        self._loaded: dict[int, tuple[Row, Loaded]] = {}
        self._loading = threading.Lock()

    def get(self, connection: Connection, site_id: int = NO_SITE) -> tuple[int, Loaded] | None:
        """The live version's number, and what `load` made of it. None if there is no version."""
        versions = Versions(connection, self._kind, site_id)
        if not (live := versions.live()):
            return None
        with self._loading:
            if site_id not in self._loaded or self._loaded[site_id][0] != live:
                self._loaded[site_id] = live, self._load(versions, live.version)
            return live.version, self._loaded[site_id][1]


def sites_to_refresh(connection: Connection, kind: Kind, age: timedelta) -> Sequence[int]:
    """Those that have views, and no version of this kind that is pinned or younger."""
    current = models.c.pinned | (models.c.created_at > func.now() - age)
    has_current = exists().where(models.c.site_id == sites.c.id, models.c.kind == kind, current)
    first_view = select(func.min(views.c.started_at)).where(views.c.site_id == sites.c.id)
    query = select(sites.c.id).where(~has_current, first_view.scalar_subquery().is_not(None))
    query = query.where(sites.c.id.in_(select(hosts.c.site_id)))  # with none, it is being removed
    return connection.scalars(query).all()


def _update(*conditions: Any) -> Update:
    return update(models).where(_OF_ONE, *conditions)
