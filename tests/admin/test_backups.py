import contextlib
import stat
import subprocess

from dwell.admin import backups
from dwell.store import tables
from dwell.store.postgres import database
from tests.support import stored
from tests.support.processes import Dwellctl
from tests.support.samples import beacon


def contents(engine):
    return {
        name: sorted(map(repr, stored.rows(engine, f"SELECT * FROM {name}")))
        for name in tables.metadata.tables
    }


def test_an_embedded_database_moves_to_a_server_whole(tmp_path, dwellctl, engine):
    (tmp_path / "views.csv").write_text("url,started_at,dwell,reader\n/a,2026-05-01T09:00,20,u17\n")
    with contextlib.closing(Dwellctl(tmp_path)) as embedded:
        try:
            embedded("site", "add", "news.example", "--timezone", "Asia/Tehran")
            embedded("import", "views", "views.csv")
            before = embedded.json("series")
            embedded("db", "backup", "-o", "dwell.dump")
        finally:
            embedded("db", "stop")
    assert stat.S_IMODE((tmp_path / "dwell.dump").stat().st_mode) == 0o600
    dwellctl("db", "restore", "dwell.dump")
    assert dwellctl.json("series") == before
    # The same key hashes readers, and new rows get new ids.
    assert "from 1 view" in dwellctl("forget", "u17")
    dwellctl("site", "add", "other.example")
    assert "never overwrites" in dwellctl.error("db", "restore", "dwell.dump")
    assert stored.count(engine, "sites") == 2


def test_a_restore_equals_its_backup_and_a_broken_file_leaves_room_for_a_good_one(
    http, engine, postgres, dwellctl, tmp_path
):
    http.post("/v1/beacon", json=[beacon(title="Ünï\\", traits={"a": "b"}) for _ in range(50)])
    dwellctl("db", "backup", "-o", "good.dump")
    expected = contents(engine)
    whole = (tmp_path / "good.dump").read_bytes()
    (tmp_path / "cut.dump").write_bytes(whole[:-400])
    (tmp_path / "text.dump").write_text("not a backup")
    with postgres.database() as url:
        for name in "cut.dump", "text.dump":
            assert "pg_restore: error" in dwellctl.error(
                "db", "restore", name, DWELL_DATABASE_URL=url
            )
        dwellctl("db", "restore", "good.dump", DWELL_DATABASE_URL=url)
        restored = database.engine(database.connector(url))
        assert contents(restored) | {"tallies": []} == expected | {"tallies": []}
        restored.dispose()


def test_the_password_is_in_no_programs_arguments(engine, database_url, tmp_path, monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda c, **more: commands.append(c) or run(c, **more))
    address = {"password": "hunter2"}
    backups.back_up(engine, address, tmp_path / "dwell.dump")
    assert commands
    assert "hunter2" not in str(commands)
