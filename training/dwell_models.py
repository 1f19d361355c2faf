"""Taking trained dwell models in, and handing them out."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from ..core.errors import DwellError, NotFoundError
from ..core.sites import Site
from ..store.models import Versions
from ..store.traffic import erasure, readers
from . import snapshots, versions

if TYPE_CHECKING:
    from ..models.san.model import Model


def admit(
    connection: Connection, site: Site, model: "Model", *, scheduled: bool = False
) -> dict[str, Any]:
    """Store a model as the next version, and make it live if it earned that."""
    model.report.pop("reader_key", None)
    made_for = model.report.get("site"), model.report.get("installation")
    if made_for != (site.name, snapshots.fingerprint(connection)):
        raise DwellError(
            f"This model was trained for {made_for[0]}, or on another installation. "
            "Train one from this site's own snapshot: dwellctl model snapshot"
        )
    stored = Versions(connection, "dwell", site.id)
    stored.hold()
    # Under that lock, so that a reader who was forgotten during training is not missed.
    model.forget(erasure.forgotten_readers(connection))
    live, objection = stored.live_version(), None
    if not model.report["promote"]:
        objection = (
            f"it is worse than version {model.report['compared_with']} on the held-out views"
        )
    elif live != model.report["compared_with"]:
        objection = f"version {live} went live meanwhile, and the two were not compared"
    report = {key: value for key, value in model.report.items() if key != "promote"}
    return versions.admit(stored, report, model.to_bytes(), objection, scheduled=scheduled)


def none_yet(site: Site) -> NotFoundError:
    return NotFoundError(f"{site.name} has no dwell model yet. Train one with: dwellctl retrain")


def load(stored: Versions, version: int) -> "Model":
    """Load a version for predicting, and so without the optimizer's state."""
    from ..models.san.model import Model

    model = Model.from_bytes(stored.content(version))
    model.learner.moments.clear()
    return model


def forget(connection: Connection, site: Site, reader_hash: str) -> int:
    """Take a reader out of every stored version, and return how many had them."""
    stored, changed = Versions(connection, "dwell", site.id), 0
    stored.hold()
    for version in [row.version for row in stored.listing() if row.kept]:
        from ..models.san.model import Model

        model = Model.from_bytes(stored.content(version))
        if model.forget([reader_hash]):
            stored.rewrite(version, model.to_bytes())
            changed += 1
    return changed


def export(connection: Connection, site: Site, version: int | None) -> tuple[int, bytes]:
    """That version, or else the live one, with the key by which it recognises readers."""
    stored = Versions(connection, "dwell", site.id)
    if not (version := version or stored.live_version()):
        raise none_yet(site)
    model = load(stored, version)
    model.report["reader_key"] = readers.key(connection).hex()
    return version, model.to_bytes()
