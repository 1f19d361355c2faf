"""How a version becomes live, whatever its kind."""

from typing import Any

from ..core.errors import NotFoundError
from ..store.models import Versions
from ..store.postgres import locks

NAMES = {"dwell": "dwell model", "forecast": "forecast", "modes": "mode model"}

Report = dict[str, Any]


def admit(
    stored: Versions,
    report: Report,
    content: bytes,
    objection: str | None = None,
    *,
    scheduled: bool = False,
) -> Report:
    """Store the next version. It goes live unless there is an objection, or a pin in its way."""
    stored.hold()
    if scheduled and (live := stored.live()) and live.pinned:
        objection = f"version {live.version} was chosen with `model use`"
    report = report | {"promoted": objection is None, "reason": objection}
    version = stored.add(report, content)
    if not objection:
        stored.make_live(version)
    return {"status": "rejected" if objection else "promoted", "version": version} | report


def use(stored: Versions, version: int) -> None:
    """Roll back, or forward, and keep to that version. For modes, re-score the views afterwards."""
    if stored.kind == "modes":
        locks.pause_scoring(stored.connection)
    stored.make_live(version, pinned=True)


def unpin(stored: Versions) -> int:
    """Let schedules replace the live version again, and return its number."""
    stored.hold()
    if not (version := stored.live_version()):
        raise NotFoundError(f"There is no version of the {NAMES[stored.kind]} yet.")
    stored.make_live(version)
    return version


def verdict(kind: str, report: Report) -> str:
    """What `admit` did, as a sentence."""
    said = "is live" if report["promoted"] else f"was kept but is not live: {report['reason']}"
    return f"Version {report['version']} of {report['site']}'s {NAMES[kind]} {said}."
