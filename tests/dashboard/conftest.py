import contextlib
import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from dwell.store.postgres import database
from dwell.store.publishers import publishing, sites, tokens
from dwell.stream.ingest import Ingest
from tests.support import serving
from tests.support.editors import PARAGRAPHS, STORIES, Editor
from tests.support.samples import READ, URL, observation


@contextlib.contextmanager
def signed_in(browser, engine, http, **options):
    with engine.begin() as connection:
        secret = tokens.create(connection, link_life=tokens.LINK_LIFE)
    with browser.new_context(base_url=str(http.base_url), **options) as context:
        editor = Editor(context.new_page(), engine, http)
        editor.page.goto(tokens.link("", secret))
        editor.page.wait_for_url("/")
        yield editor
        assert editor.complaints == []


@pytest.fixture
def newcomer(browser, engine, http):
    """Signed in to a site with no views."""
    with signed_in(browser, engine, http) as editor:
        yield editor


@pytest.fixture(scope="module")
def busy_site(postgres):
    with postgres.database() as url:
        engine = database.engine(database.connector(url))
        with engine.begin() as connection:
            # Where it is about noon, so that no test meets midnight.
            zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
            site = sites.add(connection, "news.example", timezone=zone)
        publishing.publish(engine, site.id, [{"url": f"{URL}/0", "text": "\n\n".join(PARAGRAPHS)}])
        Ingest(engine).write(list(_views()))
        with serving.client(engine) as http:
            yield engine, http
        engine.dispose()


@pytest.fixture
def editor(browser, busy_site):
    """Signed in to a site with nine days of simulated views. Its tests only read."""
    with signed_in(browser, *busy_site) as editor:
        yield editor


def _views():
    chance, now = random.Random(0), time.time()
    for number, (title, section, author, count, reads) in enumerate(STORIES):
        published = datetime.now(UTC) - timedelta(days=0 if number in (1, 2) else 9)
        for view in range(count):
            source, referrer = chance.choice(
                [("search", "google.com"), ("social", "t.co"), ("internal", f"{URL}/0")]
            )
            left = {"dwell": chance.uniform(1, 9), "engaged": 1, "depth": chance.randint(700, 2000)}
            started = now - 3600 - chance.uniform(0, 9 * 86_400 if count > 5 else 60)
            yield observation(
                **READ | {"dwell": chance.uniform(70, 110)} if chance.random() < reads else left,
                url=f"{URL}/{number}",
                title=title,
                section=section,
                author=author,
                published_at=published,
                started_at=started,
                seen_at=started + 90,
                top=100,
                gated=number == 0 and view % 4 == 0,
                device=chance.choice(["mobile", "desktop"]),
                source=source,
                referrer=referrer,
                traits={"subscriber": chance.choice(["yes", "no"])},
            )
