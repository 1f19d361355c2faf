"""Taking trained models in, and handing them out."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from ..core.errors import DwellError, NotFoundError
from ..core.sites import Site
from ..store import dwell_models
from ..store.traffic import erasure, readers
from . import snapshots

if TYPE_CHECKING:
    from ..models.san.model import Model

Report = dict[str, Any]


def admit(connection: Connection, site: Site, model: "Model") -> Report:
    """Store a model as the next version, and make it live if it earned that."""
    model.report.pop("reader_key", None)
    made_for = model.report.get("site"), model.report.get("installation")
    if made_for != (site.name, snapshots.fingerprint(connection)):
        raise DwellError(
            f"This model was trained for {made_for[0]}, or on another installation. "
            "Train one from this site's own snapshot: dwellctl model snapshot"
        )
    live = dwell_models.live_version(connection, site.id, hold=True)
    # Under that lock, so that a reader who was forgotten during training is not missed.
    model.forget(erasure.barred(connection))
    content = model.to_bytes()
    if not model.report["promote"]:
        reason = f"it is worse than version {model.report['compared_with']} on the held-out views"
    elif live != model.report["compared_with"]:
        reason = f"version {live} went live meanwhile, and the two were not compared"
    else:
        reason = None
    report = {key: value for key, value in model.report.items() if key != "promote"}
    report |= {"promoted": reason is None, "reason": reason}
    version = dwell_models.add(connection, site.id, report, content)
    if report["promoted"]:
        dwell_models.make_live(connection, site.id, version)
    return {"version": version} | report


def live(connection: Connection, site: Site) -> int:
    version = dwell_models.live_version(connection, site.id)
    if version is None:
        raise NotFoundError(f"{site.name} has no dwell model yet. Train one with: dwellctl retrain")
    return version


def load(connection: Connection, site: Site, version: int) -> "Model":
    """For predicting, so without the optimizer's state."""
    from ..models.san.model import Model

    model = Model.from_bytes(dwell_models.content(connection, site.id, version))
    model.learner.moments.clear()
    return model


def forget(connection: Connection, site: Site, reader_hash: str) -> int:
    """Take a reader out of every stored version, and return how many had them."""
    dwell_models.live_version(connection, site.id, hold=True)
    changed = 0
    for version in [row.version for row in dwell_models.listing(connection, site.id) if row.kept]:
        from ..models.san.model import Model

        model = Model.from_bytes(dwell_models.content(connection, site.id, version))
        if model.forget([reader_hash]):
            dwell_models.rewrite(connection, site.id, version, model.to_bytes())
            changed += 1
    return changed


def export(connection: Connection, site: Site, version: int) -> bytes:
    """With the reader key, without which the model could not recognise anyone."""
    model = load(connection, site, version)
    model.report["reader_key"] = readers.key(connection).hex()
    return model.to_bytes()


def listing(connection: Connection, site: Site) -> list[Report]:
    current = dwell_models.live_version(connection, site.id)
    return [
        {
            "version": row.version,
            "live": row.version == current,
            "kept": row.kept,
            "created_at": row.created_at.astimezone(site.timezone).isoformat(timespec="seconds"),
        }
        | row.report
        for row in dwell_models.listing(connection, site.id)
    ]
