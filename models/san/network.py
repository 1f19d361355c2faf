"""SAN, with the paper's equation numbers and default sizes.

Shapes: b views, n units, d dimensions.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import word_attention
from .batches import Bags, Batch
from .text import MAX_UNITS

D = 128
DROPOUT = 0.5
_TITLE_WORDS = 10


class _Centre(nn.Module):
    """Takes the mean off the vectors that are not zero, as batch normalization would."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(D))

    def forward(self, vectors: Tensor) -> Tensor:
        given = vectors.any(dim=1, keepdim=True)
        if not self.training:
            return vectors - given * self.mean
        mean = (vectors * given).sum(dim=0) / given.sum().clamp(min=1)
        self.mean.lerp_(mean.detach(), 0.3)
        return vectors - given * mean


class Embeddings(nn.Module):
    """Section 3.2.1. The tables start with one row, and grow with their vocabularies."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.zeros(1, D))
        self.readers = nn.Parameter(torch.zeros(1, D))
        self.labels = nn.Parameter(torch.zeros(1, D))
        self.everyone = nn.Parameter(torch.randn(D) * 0.01)
        self.centre_own, self.centre_context = _Centre(), _Centre()
        self.h_w = nn.Linear(D, D, bias=False)

    def reader(self, batch: Batch) -> Tensor:
        """u. Each feature is a departure from the average reader, so any may be missing."""
        context = pool(self.labels, batch.context, "sum")
        return (
            self.everyone + self.centre_own(self.of_reader(batch)) + self.centre_context(context)
        )  # (b, d)

    def of_reader(self, batch: Batch) -> Tensor:
        return functional.embedding(batch.reader, self.readers, padding_idx=0)  # (b, d)

    def title(self, batch: Batch) -> Tensor:
        """v, with the section and tags."""
        return pool(self.words, batch.title, "mean") + self.topic(batch)  # (b, d)

    def topic(self, batch: Batch) -> Tensor:
        return pool(self.labels, batch.labels, "mean")  # (b, d)

    def units(self, batch: Batch, u: Tensor) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """For each bucket: its views, their units s (b, n, d), and the words in each (b, n)."""
        s = word_attention.attend(
            self.words, self.h_w(u), batch.units, batch.words_by_view
        )  # (4, 5, 6)
        places, first = [b * n for b, n in batch.buckets], 0
        parts = zip(
            batch.buckets, s.split(places), batch.units.offsets.diff().split(places), strict=True
        )
        for (b, n), units, sizes in parts:
            yield slice(first, first := first + b), units.view(b, n, D), sizes.view(b, n)


class Network(nn.Module):
    """What the training loop takes: a batch in, and a number for each view out."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = Embeddings()

    def forward(self, batch: Batch) -> Tensor:
        in_batch_order = self.predict(batch).to(batch.length.dtype)
        return torch.empty_like(in_batch_order).index_copy(0, batch.order, in_batch_order)

    def predict(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters())}]

    def penalty(self, batch: Batch) -> Tensor | float:
        return 0.0


class San(Network):
    """SAN-complete."""

    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(MAX_UNITS, D) * 0.01)
        self.w_q, self.w_k, self.w_v = (nn.Parameter(torch.randn(D, D) / D**0.5) for _ in range(3))
        self.k_m, self.k_h, self.k_c = (nn.Parameter(torch.randn(D) / D**0.5) for _ in range(3))
        self.context = nn.Linear(2, D)
        self.mlp = perceptron(MAX_UNITS)

    def predict(self, batch: Batch) -> Tensor:
        u, v = self.embed.reader(batch), self.embed.title(batch)
        c = self.context(batch.length) + self.embed.topic(batch)  # (b, d)
        attraction, shortcuts = [], []
        for views, s, sizes in self.embed.units(batch, u):
            real = sizes > 0
            h = self.interact(self.place(s), u[views], v[views])  # (b, n, d)
            # F k, where F is M, H and C side by side, as a sum of three products (11, 12).
            f_k = self.relate(h, real) + h @ self.k_h + (c[views] @ self.k_c)[:, None]  # (b, n)
            attraction.append(functional.pad(f_k * real, (0, MAX_UNITS - real.shape[1])))
            shortcuts.append(self.shortcut(s, sizes, u[views], v[views]))
        return self.mlp(torch.cat(attraction)).squeeze(1) + torch.cat(shortcuts)  # (12)

    def place(self, s: Tensor) -> Tensor:
        return s + self.positions[: s.shape[1]]  # (7)

    def interact(self, e: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return e * (v * u)[:, None]  # (8)

    def relate(self, h: Tensor, real: Tensor) -> Tensor:
        """M's share of F k (9, 10). Merging W_Q with W_K, and W_V with k, saves two projections."""
        scores = h @ (self.w_q @ self.w_k.T / D**0.5) @ h.mT  # (b, n, n)
        weights = scores.masked_fill(~real[:, None], -1e4).softmax(dim=2)
        return (weights @ (h @ (self.w_v @ self.k_m))[..., None]).squeeze(2)  # (b, n)

    def shortcut(self, s: Tensor, sizes: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return u.new_zeros(len(u))


class ServedSan(San):
    """SAN with two changes, for sites that have far fewer views than the paper's.

    A product of three small vectors has almost no gradient, so the paper's SAN can sit still for
    many epochs. Here the title only modulates the product, and the reader's match with the text
    also reaches the output directly.
    """

    def interact(self, e: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return super().interact(e, u, 1 + v)

    def shortcut(self, s: Tensor, sizes: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return (gist(s, sizes, v) * u).sum(dim=1)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """A reader's row meets few views, so it takes long steps. The layers and the words, which
        can memorize articles, take short ones."""
        groups = [
            {"params": [self.embed.readers], "lr": 2e-2, "weight_decay": 0},
            {"params": [self.embed.everyone, self.embed.labels], "lr": 3e-3},
            {"params": [self.embed.words], "lr": 3e-4},
        ]
        grouped = {parameter for group in groups for parameter in group["params"]}
        layers = [parameter for parameter in self.parameters() if parameter not in grouped]
        return [*groups, {"params": layers, "lr": 2e-4, "weight_decay": 3e-4}]

    def penalty(self, batch: Batch) -> Tensor | float:
        # On the rows in use alone: weight decay would erase the readers who are away.
        return 0.005 * self.embed.of_reader(batch).square().sum(dim=1).mean()


def gist(s: Tensor, sizes: Tensor, v: Tensor) -> Tensor:
    """The direction of the mean word. Short units and the title get no more say than their size."""
    weights = sizes[:, None].to(s.dtype)  # (b, 1, n)
    mean = ((weights @ s).squeeze(1) + _TITLE_WORDS * v) / (weights.sum(dim=2) + _TITLE_WORDS)
    return mean * (mean.square().sum(dim=1, keepdim=True) + 0.1).rsqrt()  # (b, d)


def perceptron(inputs: int) -> nn.Sequential:
    def layer(size: int) -> list[nn.Module]:
        return [nn.Linear(size, 128), nn.ReLU(), nn.Dropout(DROPOUT)]

    return nn.Sequential(*layer(inputs), *layer(128), nn.Linear(128, 1))


def pool(table: Tensor, bags: Bags, mode: str) -> Tensor:
    return functional.embedding_bag(
        bags.rows, table, bags.offsets, mode=mode, include_last_offset=True, padding_idx=0
    )
