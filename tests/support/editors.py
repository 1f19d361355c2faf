"""An editor at the dashboard, and the right answers, worked out from the rows alone."""

import csv
import statistics
from zoneinfo import ZoneInfo

from dwell.core.modes import MODES
from tests.support import stored

# Headline, section, byline, views, and the share of them that are reads.
STORIES = [
    ("Harbour plan passes", "City", "Desk A", 900, 0.4),
    ("Harbour dredging begins", "City", "Desk A and Desk B", 700, 0.4),
    ("Ferry fares rise", "City", "Desk B", 600, 0.4),
    ("A quiet gem", "Science", "Desk C", 300, 0.85),
    ("You will not believe it", "Home", "Desk C", 800, 0.05),
    ("Five views, all read", "Home", "Desk C", 5, 1),
    *((f"Notice {number}", "Home", "Desk D", 250, 0.4) for number in range(4)),
]
PARAGRAPHS = [f"{word} " * 20 + "end." for word in ("One", "Two", "Six", "Ten")]

_TABLE = """rows => rows.map(row => Object.fromEntries([...row.cells].map(cell => [
    cell.dataset.label ?? (cell.matches(".name") ? "name" : "mix"),
    cell.dataset.label || cell.matches(".name")
        ? (cell.firstChild?.textContent ?? "").trim()
        : cell.querySelector("svg")?.ariaLabel ?? cell.textContent,
])))"""


class Editor:
    def __init__(self, page, engine, http):
        self.page, self.engine, self.http = page, engine, http
        self.complaints = []
        page.set_default_timeout(10_000)
        page.on("pageerror", self.complaints.append)
        page.on("dialog", self.complaints.append)
        page.on("console", lambda note: "Policy" in note.text and self.complaints.append(note.text))

    def follow(self, action):
        with self.page.expect_navigation():
            action()

    def click(self, name, role="link"):
        self.follow(self.page.get_by_role(role, name=name, exact=True).first.click)

    def table(self, section):
        return self.page.eval_on_selector_all(f"#{section} tbody tr", _TABLE)

    def tiles(self):
        return {
            tile.locator("dt").inner_text(): tile.locator("dd").inner_text().split("\n")
            for tile in self.page.locator(".tiles > div").all()
        }

    def download(self, section):
        with self.page.expect_download() as started:
            self.page.click(f"#{section} a[download]")
        with started.value.path().open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def views(self, where=lambda view: True):
        query = "SELECT *, views.id FROM views JOIN articles ON articles.id = article_id"
        return [view for view in stored.rows(self.engine, query) if where(view)]

    @property
    def zone(self):
        return ZoneInfo(stored.rows(self.engine, "SELECT timezone FROM sites")[0][0])


def mix(views):
    scored = [view for view in views if view.mode_model]
    return {mode: statistics.fmean(getattr(view, mode) for view in scored) for mode in MODES}


def in_words(shares):
    return ", ".join(f"{m.capitalize().replace('_', ' ')} {shares[m]:.0%}" for m in MODES)


def seconds(text):
    minutes, _, rest = text.removesuffix("s").rpartition("m")
    return 60 * int(minutes or 0) + int(rest)


def assert_row_shows(row, views):
    assert row["Views"] == f"{len(views):,}"
    assert seconds(row["Engaged"]) == round(statistics.fmean(view.engaged for view in views))
    assert row["mix"] == in_words(mix(views))
