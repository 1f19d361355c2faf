"""SAN at the paper's shape, on simulated data. It needs only torch, numpy and scikit-learn."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from dwell.core.progress import silent
from dwell.models.san import loop, network
from dwell.models.san.batches import Batcher
from dwell.models.san.effects import Effects
from dwell.models.san.learner import Learner
from dwell.models.san.ragged import Ragged
from dwell.models.san.snapshot import Snapshot
from dwell.models.san.text import MAX_UNIT_WORDS, MAX_UNITS, Corpus
from dwell.models.san.views import DAY, Views
from tests.support import plain_san

# Views, articles, readers and words, from the paper's Table 2 and section 4.1.4.
ST10K = 550_000, 79_000, 10_000, 20_000
ST50K = 2_500_000, 340_000, 50_000, 50_000


def run() -> None:
    device = loop.choose_device("auto")
    _epoch("ST10K", ST10K)
    if device.type == "cuda":
        _epoch("ST50K", ST50K)
    views = _views(40_000, 5_000, *ST10K[2:])
    words = views.corpus.units.sizes.sum() / len(views.corpus)
    print(f"\nWhole steps of {loop.BATCH:,} views of {words:.0f} words, on {device}:\n")
    print("| Implementation | Views/s | dwell is faster by |\n|---|---|---|")
    fast = _rate(network.ServedSan, views, device, steps=36)
    print(f"| dwell | {fast:,.0f} | |")
    for name, kind in (
        ("Ragged, plain autograd", plain_san.RaggedAutograd),
        ("Padded", plain_san.Padded),
    ):
        rate = _rate(kind, views, device, steps=36 if device.type == "cuda" else 4)
        print(f"| {name} | {rate:,.0f} | {fast / rate:.1f}× |", flush=True)


def _rate(kind: type[network.Network], views: Views, device: torch.device, steps: int) -> float:
    learner = Learner.new(kind())
    learner.make_room(views, {"words": 0.1, "readers": 0.1, "labels": 0.1})
    batcher = Batcher(views, learner.vocabularies, Effects.blank(views), device)
    training = loop.Loop(learner, batcher, views, views.log_dwell - 4, 0, silent)
    training.epoch(np.arange(2 * loop.BATCH), "warming up")
    began = time.perf_counter()
    training.epoch(np.arange(steps * loop.BATCH), "")
    if device.type == "cuda":
        torch.cuda.synchronize()
    return steps * loop.BATCH / (time.perf_counter() - began)


def _epoch(name: str, shape: tuple[int, int, int, int]) -> None:
    """A whole run of one epoch, from a snapshot file, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "snapshot")
        Snapshot(_views(*shape), np.ones(shape[0], bool), True, b"", {}).save(path)
        command = [
            sys.executable,
            "-m",
            "dwell.models.san",
            path,
            "-o",
            path,
            "--epochs=1",
            "--json",
        ]
        began, ticks = time.perf_counter(), []
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            for stage, done, _ in map(json.loads, child.stdout):
                if stage.startswith("Epoch"):
                    ticks.append((time.perf_counter(), done))
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
    rate = (ticks[-1][1] - ticks[0][1]) / (ticks[-1][0] - ticks[0][0])
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(
        f"{name}: {rate:,.0f} views/s, or {shape[0] / rate:.0f} s an epoch. A whole run of one "
        f"epoch took {time.perf_counter() - began:.0f} s and {peak:.2f} GB at its peak.",
        flush=True,
    )


def _views(count: int, articles: int, readers: int, vocabulary: int) -> Views:
    chance = np.random.default_rng(0)
    # Words follow Zipf's law.
    ranks = np.cumsum(1 / np.arange(1, vocabulary + 1))
    words = 1 + np.searchsorted(ranks, np.linspace(0, ranks[-1], 2**20)).astype(np.uint32)

    def text(sizes: np.ndarray) -> Ragged:
        return Ragged(words[chance.integers(len(words), size=sizes.sum(), dtype=np.int32)], sizes)

    unit_counts = chance.lognormal(2.7, 0.55, articles).round().clip(1, MAX_UNITS).astype(int)
    sizes = chance.normal(30, 10, unit_counts.sum()).round().clip(3, MAX_UNIT_WORDS).astype(int)
    corpus = Corpus(
        keys=np.arange(1, articles + 1),
        lengths=30 * unit_counts,
        unit_counts=unit_counts,
        units=text(sizes),
        titles=text(np.full(articles, 10)),
        labels=Ragged.of([[1 + number % 30] for number in range(articles)]),
        openings=Ragged.of([[]] * articles),
    )
    article, reader = chance.integers(articles, size=count), chance.integers(readers, size=count)
    pace = chance.normal(0, 0.4, readers)[reader]
    return Views(
        corpus,
        Ragged.of([[100], [101]]),
        article=article,
        context=reader % 2,
        reader=reader + 1,
        id=np.arange(count),
        time=np.linspace(0, 5 * DAY, count),
        dwell=np.exp(
            2.5 + pace + 0.5 * np.log(unit_counts[article]) + chance.normal(0, 0.7, count)
        ),
    )
