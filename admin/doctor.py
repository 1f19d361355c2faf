"""`dwellctl doctor`: each check says what it found and, if that is not well, what to do."""

import shlex
import shutil
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Engine, func, select

from ..answers import stream
from ..core.errors import DwellError
from ..core.formats import counted
from ..core.sites import Site
from ..jobs import runner
from ..migrations import schema
from ..store.corrections import removed_sites, retirements
from ..store.intake import allowances, set_aside
from ..store.models import Versions
from ..store.postgres import database
from ..store.publishers import feeds, sites
from ..store.totals import recounts
from ..store.traffic import views
from ..stream.ingest import Ingest
from ..training import dwell_models
from . import cleaning

_LOW_DISK, _FULL_DISK = 5e9, 5e8


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "warning", "failed"]
    found: str
    remedy: str | None = None


def of_database(engine: Engine, home: Path | None) -> Iterator[Finding]:
    """Check the database and change nothing, not even the schema. `home` is the embedded one's."""
    with engine.connect() as connection:
        yield _server(connection)
        yield (current := _schema(connection))
        yield _disk(connection, home)
        if current.state == "ok":
            yield _set_aside(connection)
            yield _modes(connection)
            every = sites.every(connection)
            for site in every:
                yield _dwell_model(connection, site)
                yield from _allowances(connection, site)
                yield from _feeds(connection, site)
                yield from _stale(engine, site)
                if not sites.has_its_days(connection, site):
                    found = (
                        f"{site.name}: a change is under way or was cut short. Queries are slow."
                    )
                    yield Finding("time zone", "warning", found, f"dwellctl site add {site.name}")
            yield from _corrections(connection)
            if not every:
                yield Finding("sites", "warning", "There is none.", "dwellctl site add HOST")


def has_schema(findings: Iterable[Finding]) -> bool:
    return any(finding[:2] == ("schema", "ok") for finding in findings)


def of_writing(engine: Engine) -> Finding:
    try:
        Ingest(engine).write([])
    except database.FAILURES as error:
        remedy = "Check Postgres's free disk and permissions, and that it is the primary."
        return Finding("writing", "failed", database.reason(error), remedy)
    return Finding("writing", "ok", "Postgres takes writes, and has room.")


def of_no_broker(engine: Engine | None) -> Finding:
    if engine and (notes := stream.of(None, engine).notes):
        return Finding(
            "broker", "warning", " ".join(notes), "Set DWELL_KAFKA, if it is still used."
        )
    return Finding("broker", "ok", "None is set, so beacons go straight to Postgres.")


def unreachable(error: Exception) -> Finding:
    if isinstance(error, DwellError):
        return _refusal("database", error)
    remedy = "Check DWELL_DATABASE_URL, or postgres.log in dwell's home."
    return Finding("database", "failed", database.reason(error), remedy)


def of_rollups(engine: Engine, *, mend: bool) -> Iterator[Finding]:
    """A day at a time, while ingest goes on."""
    with engine.connect() as connection:
        every = sites.every(connection)
    for site in every:
        if mend:
            wrong = runner.run(engine, "recount", site.id)["mended"]
        else:
            wrong = sum(recounts.verify(engine, site.id))
        if wrong and not mend:
            found = f"{site.name}: {wrong:,} differ from the views."
            yield Finding("rollups", "failed", found, "dwellctl doctor --rebuild-rollups")
        else:
            mended = f", after mending {wrong:,}" if wrong else ""
            yield Finding("rollups", "ok", f"{site.name}: all equal the views{mended}.")


def of_gpu() -> Finding:
    import torch

    if names := [torch.cuda.get_device_name(n) for n in range(torch.cuda.device_count())]:
        return Finding("GPU", "ok", ", ".join(names))
    if Path("/dev/nvidia0").exists():
        found = f"This machine has one, and torch {torch.__version__} cannot use it."
        return Finding("GPU", "warning", found, "Install a CUDA build of torch to train on it.")
    return Finding("GPU", "ok", "None, so training uses the CPU.")


def _server(connection: Connection) -> Finding:
    for setting in "fsync", "full_page_writes", "autovacuum":
        if connection.scalar(select(func.current_setting(setting))) == "off":
            return Finding("database", "warning", f"{setting} is off.", "Turn it on in Postgres.")
    version = connection.scalar(select(func.current_setting("server_version")))
    return Finding("database", "ok", f"Postgres {version}.")


def _refusal(check: str, error: DwellError) -> Finding:
    found, stop, remedy = str(error).partition(". ")
    return Finding(check, "failed", found + stop.strip(), remedy or None)


def _schema(connection: Connection) -> Finding:
    try:
        schema.refuse_unknown(connection)
    except DwellError as error:
        return _refusal("schema", error)
    revision, latest = schema.revision(connection), schema.revisions()[-1]
    if not schema.is_current(connection):
        found = f"Revision {revision}, and this dwell has {latest}." if revision else "None yet."
        found = "Its SQL functions are not this dwell's." if revision == latest else found
        return Finding("schema", "warning", found, "dwellctl db upgrade")
    return Finding("schema", "ok", f"Revision {revision}.")


def _disk(connection: Connection, home: Path | None) -> Finding:
    size = connection.execute(select(func.pg_database_size(func.current_database()))).scalar_one()
    found = f"The database takes {size / 1e9:,.2f} GB."
    if not home:
        return Finding("disk", "ok", f"{found} Its server's free space cannot be seen from here.")
    free = shutil.disk_usage(home).free
    found += f" {free / 1e9:,.1f} GB is free."
    if free > max(_LOW_DISK, size / 10):
        return Finding("disk", "ok", found)
    remedy = "Add space, or run: dwellctl prune --older-than 400d"
    return Finding("disk", "failed" if free < _FULL_DISK else "warning", found, remedy)


def _set_aside(connection: Connection) -> Finding:
    if count := set_aside.count(connection):
        found = f"{count:,} could not be stored."
        return Finding("set-aside records", "warning", found, "dwellctl set-aside list")
    return Finding("set-aside records", "ok", "None.")


def _modes(connection: Connection) -> Finding:
    stored = Versions(connection, "modes")
    version = stored.live_version() or 1
    if len(stored.listing()) > 1 and (stale := views.count_stale(connection, version)):
        found = f"{stale:,} views are not yet scored with version {version}."
        return Finding("mode model", "warning", found, "dwellctl modes apply")
    return Finding("mode model", "ok", f"Version {version}.")


def _dwell_model(connection: Connection, site: Site) -> Finding:
    stored = Versions(connection, "dwell", site.id)
    version = stored.live_version()
    if version is None:
        return Finding("dwell model", "ok", f"{site.name}: none. `dwellctl retrain` trains one.")
    try:
        dwell_models.load(stored, version)
    except DwellError as error:
        remedy = f"dwellctl retrain --full --site {site.name}"
        return Finding("dwell model", "failed", f"{site.name}: {error}", remedy)
    return Finding("dwell model", "ok", f"{site.name}: version {version} loads.")


def _allowances(connection: Connection, site: Site) -> Iterator[Finding]:
    for kind in allowances.exceeded(connection, site.id, datetime.now(UTC).date()):
        found = (
            f"{site.name}: over {allowances.LIMITS[kind]:,} new {kind} today. The rest are 'other'."
        )
        remedy = "Look for ids in what your pages send, or remove junk: dwellctl articles remove"
        yield Finding("limits", "warning", found, remedy)


def _feeds(connection: Connection, site: Site) -> Iterator[Finding]:
    for feed in feeds.of(connection, site.id):
        if feed.problem:
            remedy = f"dwellctl site add {site.name} --drop-feed {shlex.quote(feed.url)}"
            yield Finding(
                "feed",
                "warning",
                f"{feed.url} was not read, because {feed.problem}.",
                f"Mend it, or run: {remedy}",
            )
        else:
            yield Finding("feed", "ok", feed.url)


def _stale(engine: Engine, site: Site) -> Iterator[Finding]:
    """It never quotes what it finds, since its output ends up in logs."""
    with engine.connect() as connection:
        found = cleaning.find(connection, site)
    remedy = f"dwellctl articles clean --site {site.name}"
    if found.private:
        said = f"{site.name}: {found.private:,} URLs, titles or traits hold an address or a secret."
        yield Finding("addresses", "warning", said, remedy)
    if found.split:
        said = f"{site.name}: {counted(len(found.split), 'article')} would have another URL today."
        yield Finding("articles", "warning", said, remedy)


def _corrections(connection: Connection) -> Iterator[Finding]:
    if retirements.sites_waiting(connection, timedelta(0)) or removed_sites.waiting(connection):
        found = "A merge or a removal is under way, or was cut short."
        yield Finding(
            "corrections",
            "warning",
            found,
            "A server finishes it, as does its command if run again.",
        )
