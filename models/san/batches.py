"""The data on the training device, and batches cut from it there."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .effects import Effects
from .ragged import Ragged
from .views import Views
from .vocabulary import Vocabulary


class Vocabularies(NamedTuple):
    words: Vocabulary
    readers: Vocabulary
    labels: Vocabulary  # sections, tags, devices, sources and traits


class Bags(NamedTuple):
    """Rows of an embedding table, in groups."""

    rows: Tensor  # (entries,)
    offsets: Tensor  # (bags + 1,)
    bag: Tensor  # (entries,) the bag that each is in


@dataclass(frozen=True)
class Batch:
    """Views in order of their number of units, in a few buckets, each padded to its longest."""

    order: Tensor  # (views,) where each came in the views asked for
    buckets: list[tuple[int, int]]  # (views, units)
    units: Bags  # a bag for each place in each bucket; padding is empty
    words_by_view: Bags  # the same entries, with a bag for each view
    title: Bags
    labels: Bags
    opening: Bags
    length: Tensor  # (views, 2) log length, and whether there is text
    reader: Tensor  # (views,)
    context: Bags


class _DeviceRagged:
    def __init__(self, ragged: Ragged, values: np.ndarray, device: torch.device) -> None:
        self.host_sizes = np.append(ragged.sizes, 0)  # so that row -1 is empty
        self._values = torch.as_tensor(values, device=device)
        self._sizes = torch.as_tensor(self.host_sizes, device=device)
        self._starts = self._sizes.cumsum(0) - self._sizes

    def take(self, rows: np.ndarray) -> Bags:
        # The total comes from the host's copy, so that nothing waits for a GPU.
        total = int(self.host_sizes[rows].sum())
        chosen = torch.as_tensor(rows).to(self._values.device, non_blocking=True)
        sizes = self._sizes[chosen]
        offsets = torch.cat([sizes.new_zeros(1), sizes.cumsum(0)])
        bag = torch.repeat_interleave(sizes, output_size=total)
        source = (self._starts[chosen] - offsets[:-1]).index_select(0, bag)
        source += torch.arange(total, device=bag.device)
        return Bags(self._values.index_select(0, source).long(), offsets, bag)


class Batcher:
    """Cuts batches from any views that share the corpus and contexts of those it was made with."""

    def __init__(
        self,
        views: Views,
        vocabularies: Vocabularies,
        effects: Effects,
        device: torch.device,
    ) -> None:
        def place(ragged: Ragged, vocabulary: Vocabulary) -> _DeviceRagged:
            return _DeviceRagged(ragged, vocabulary.rows(ragged.values), device)

        corpus = views.corpus
        self.device = device
        self._readers = vocabularies.readers
        self._units = place(corpus.units, vocabularies.words)
        self._titles = place(corpus.titles, vocabularies.words)
        self._labels = place(corpus.labels, vocabularies.labels)
        self._contexts = place(views.contexts, vocabularies.labels)
        self._openings = _DeviceRagged(
            corpus.openings, corpus.openings.values.astype(np.int32), device
        )
        self._unit_counts = corpus.unit_counts
        self._first_units = np.cumsum(corpus.unit_counts) - corpus.unit_counts
        log_lengths = effects.log_lengths(corpus.lengths)
        self._lengths = np.column_stack([log_lengths, corpus.lengths > 0]).astype(np.float32)

    def cut(self, views: Views) -> Batch:
        """A view whose context is -1 has none."""
        order = np.argsort(self._unit_counts[views.article], kind="stable")
        article = views.article[order]
        counts = self._unit_counts[article]
        # A GPU would rather pad than launch more kernels.
        bucket_count = 1 if self.device.type == "cuda" else math.ceil(math.sqrt(len(counts)) / 4)
        groups = np.array_split(counts, bucket_count)
        buckets = [(len(group), max(1, int(group[-1]))) for group in groups]
        widths = np.repeat([width for _, width in buckets], [size for size, _ in buckets])
        place_view = np.repeat(np.arange(len(article)), widths)
        first_places = np.append(0, np.cumsum(widths))
        position = np.arange(len(place_view)) - first_places[place_view]
        unit = self._first_units[article][place_view] + position
        units = self._units.take(np.where(position < counts[place_view], unit, -1))

        def send(array: np.ndarray) -> Tensor:
            return torch.as_tensor(array).to(self.device, non_blocking=True)

        return Batch(
            order=send(order),
            buckets=buckets,
            units=units,
            words_by_view=Bags(
                units.rows,
                units.offsets[send(first_places)],
                send(place_view).index_select(0, units.bag),
            ),
            title=self._titles.take(article),
            labels=self._labels.take(article),
            opening=self._openings.take(article),
            length=send(self._lengths[article]),
            reader=send(self._readers.rows(views.reader[order])),
            context=self._contexts.take(views.context[order]),
        )
