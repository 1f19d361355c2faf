"""`dwellctl` in the test's own process, which pays for heavy imports once."""

from typer.testing import CliRunner

from dwell.cli import main


def in_process(database_url, group):
    runner = CliRunner(env={"DWELL_DATABASE_URL": database_url})

    def run(*arguments, input=None):
        command = [group, *map(str, arguments)]
        return runner.invoke(main.app, command, input, catch_exceptions=False).stdout

    return run
