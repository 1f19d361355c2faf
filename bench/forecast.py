"""Fitting modes and forecasts, on simulated views and articles and on the paper's example."""

import os
import statistics
import time
from collections.abc import Iterable
from pathlib import Path

import httpx
import numpy as np

from dwell.core.modes import MODES
from dwell.models.forecast import feature_sets, features, topics, validation
from dwell.models.modes import mixture_files, starter
from tests.support import mixture_views, planted, tastes

from . import installation

ARTICLES = 5_000


def run() -> None:
    if data := os.environ.get("DWELL_TEST_DATA"):
        _modes(Path(data, "published-modes/reads_balanced_gmm.pickle"))
        _example(Path(data, "tune/input_example.npz"))
    _planted_effects()
    _large_site()


def _modes(pickle: Path) -> None:
    published = mixture_files.read(pickle)
    views = mixture_views.simulate(published, 60_000)
    fixed = {"url": planted.url(0), "started_at": "2026-03-02T12:00:00Z"}
    rows = (fixed | row for row in mixture_views.rows(views))
    with installation.fresh() as dwell:
        dwell.dwellctl("import", "views", tastes.write_lines(dwell.folder / "views.jsonl", rows))
        began = time.perf_counter()
        fitted = mixture_files.from_json(dwell.dwellctl.json("modes", "fit"))
        seconds = time.perf_counter() - began
    truth, before, after = (
        mixture.responsibilities(views.features()).argmax(axis=1)
        for mixture in (published, starter.mixture(), fitted)
    )
    print(
        f"modes fit on 60,000 views: {seconds:.1f} s. Agreement with the published mixture went "
        f"from {np.mean(before == truth):.1%} to {np.mean(after == truth):.1%}."
    )


def _example(path: Path) -> None:
    with np.load(path) as file:
        counts, shares = file["X_train"], file["Y_train"]
    words, lengths = np.arange(counts.shape[1]), counts.sum(axis=1)
    tokens = [np.repeat(words, row) for row in counts]
    for count in topics.count_for(len(tokens)), topics.PAPER_TOPICS:
        bags = features.Bags.of(tokens, (len(words), count))
        groups = {"length": np.column_stack([lengths, np.log(lengths)]), "lda": bags.lda_features()}
        tried = validation.run(groups, bags, shares, feature_sets.SERVABLE)
        columns = [f"column {number}" for number in range(1, 7)]
        _print_table(f"The paper's example, {count} topics", columns, tried.table())


def _planted_effects() -> None:
    corpus = features.read(planted.Site(400).texts)
    outcomes = {
        f"Planted {effect}": planted.Site(400, [effect]).articles().shares
        for effect in planted.EFFECTS
    }
    outcomes["Shuffled"] = np.random.default_rng(0).permutation(planted.Site(400).articles().shares)
    for name, shares in outcomes.items():
        tried = validation.run(corpus.groups, corpus.bags, shares, feature_sets.SERVABLE)
        _print_table(name, MODES, tried.table())


def _large_site() -> None:
    site = planted.Site(ARTICLES, words=700, vocabulary=18_000)
    with installation.fresh() as dwell:
        dwellctl = dwell.dwellctl
        for kind, rows in ("articles", site.article_rows()), ("views", site.view_rows(30)):
            dwellctl("import", kind, tastes.write_lines(dwell.folder / "rows.jsonl", rows))
        for command in "evaluate", "fit":
            began = time.perf_counter()
            report = dwellctl.json("forecast", command)
            seconds = time.perf_counter() - began
            _print_table(
                f"{command}, {ARTICLES:,} articles, {seconds:.0f} s", MODES, report["sets"]
            )
        ((size,),) = dwell.query(
            "SELECT length(content) FROM models WHERE kind = 'forecast' AND live"
        )
        print(f"\nServing {report['features']}, in {size / 1e6:.1f} MB.")
        dwellctl("retrain", "--epochs", 1)
        _drafts(dwell, site)


def _drafts(dwell: installation.Installation, site: planted.Site) -> None:
    headers = {"authorization": f"Bearer {dwell.dwellctl('token', 'create').strip()}"}
    address = dwell.dwellctl.start("serve", "--port", 0).address
    time.sleep(10)  # the server loads its models
    with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as http:
        for words in 700, 3_000, 25_000:
            times = []
            for _ in range(20):
                paragraphs = (site.write(100, [0, 1, 2], False) for _ in range(words // 100))
                draft = {"text": "\n\n".join(paragraphs), "format": "markdown"}
                began = time.perf_counter()
                http.post("/v1/sites/news.example/forecast", json=draft).raise_for_status()
                times.append(1000 * (time.perf_counter() - began))
            print(
                f"POST /forecast, {words:,} words: median {statistics.median(times):.0f} ms, "
                f"slowest {max(times):.0f} ms."
            )


def _print_table(title: str, columns: Iterable[str], sets: list[dict]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} | Skill |\n{'|---' * 8}|")
    for row in sets:
        correlations = " | ".join(f"{value:.2f}" for value in row["correlations"].values())
        print(f"| {row['features']} | {correlations} | {row['skill']:.1%} |", flush=True)
