from dwell.admin import import_articles, import_views
from dwell.admin.files.tables import Options
from dwell.jobs import runner
from dwell.training.hardware import Hardware
from tests.support import tastes


class Publisher:
    """A simulated site, loaded into the database."""

    def __init__(self, engine, site, folder):
        self._engine, self._site, self._folder = engine, site, folder
        self.simulated = tastes.Site(
            readers=30, articles=80, topics=3, typical_words=60, vocabulary=300
        )
        self.articles = [self.simulated.article(number) for number in range(80)]
        self._corpus = self.simulated.corpus()

    def publish(self):
        import_articles.run(
            self._engine, self._site, self._file(map(vars, self.articles)), Options()
        )

    def receive(self, count, days=(0, 6)):
        views, _ = self.simulated.views(self._corpus, count, (0, 70), days)
        import_views.run(self._engine, self._site, self._file(tastes.rows(views)), Options())

    def retrain(self, **request):
        return runner.run(
            self._engine,
            "retrain",
            self._site.id,
            {"epochs": 8} | request,
            hardware=Hardware("cpu"),
        )

    def _file(self, rows):
        return [tastes.write_lines(self._folder / "rows.jsonl", rows)]
