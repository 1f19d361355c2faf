"""Incremental against full runs of `dwellctl retrain`, and predictions, on simulated readers."""

import csv
import statistics
import time

import numpy as np

from dwell.models.san import scores
from tests.support import tastes

from . import installation

VIEWS = 200_000


def run() -> None:
    site = tastes.Site(readers=2200, articles=6000, typical_words=400)
    corpus = site.corpus()
    old, _ = site.views(corpus, VIEWS, (0, 5000), (0, 10), readers=2000)
    site.drift(0.2)
    new, _ = site.views(corpus, VIEWS // 10, (4500, 5500), (10, 11))
    test, _ = site.views(corpus, 20_000, (5000, 6000), (11, 12))

    with installation.fresh() as dwell:
        dwellctl = dwell.dwellctl

        def load(kind: str, rows: object) -> None:
            dwellctl("import", kind, tastes.write_lines(dwell.folder / "rows.jsonl", rows))

        def measure(name: str, *flags: str) -> None:
            began = time.perf_counter()
            report = dwellctl.json("retrain", *flags)
            seconds = time.perf_counter() - began
            dwellctl("model", "use", report["version"])
            dwellctl("predict", asked, "-o", "out.csv")
            with (dwell.folder / "out.csv").open() as file:
                predicted = np.log([float(row["dwell"]) for row in csv.DictReader(file)])
            error = scores.of(test, predicted)["log_rmse"]
            print(f"| {name} | {seconds:.1f} | {error:.4f} | {report['status']} |", flush=True)

        asked = tastes.write_lines(dwell.folder / "asked.jsonl", tastes.rows(test))
        load("articles", (vars(site.article(number)) for number in range(site.articles)))
        load("views", tastes.rows(old))
        print("| Model | Seconds | Next day's log RMSE | Verdict |\n|---|---|---|---|")
        measure("Stale")
        load("views", tastes.rows(new))
        measure("Incremental")
        dwellctl("model", "use", 1)
        measure("Full", "--full")
        print()
        ours = _predictions(dwell, np.random.default_rng(0), "dwell")
        dwell.stand_in("padded")
        padded = _predictions(dwell, np.random.default_rng(0), "padded")
        print(f"dwell is faster by {padded / ours:.1f}×.")


def _predictions(dwell: installation.Installation, chance: np.random.Generator, name: str) -> float:
    times = []
    with dwell.served() as http:
        for reader in range(150):
            urls = [tastes.url(number) for number in 5200 + chance.choice(600, 100, replace=False)]
            began = time.perf_counter()
            http.post(
                "/v1/sites/news.example/predict", json={"urls": urls, "reader": f"r{reader}"}
            ).raise_for_status()
            times.append(1000 * (time.perf_counter() - began))
    cuts = statistics.quantiles(times[50:], n=20)
    print(f"POST /predict, 100 candidates, {name}: median {cuts[9]:.0f} ms, p95 {cuts[18]:.0f} ms.")
    return cuts[9]
