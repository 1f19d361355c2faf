"""The other seven networks of the paper's Table 4 (section 4.1.3)."""

import torch
from torch import Tensor, nn

from .batches import Batch
from .network import D, Network, San, gist, perceptron, pool
from .text import OPENING_CHARACTERS

_ALPHABET = 4096  # code points wrap around this


class _DocumentLevel(Network):
    """One vector for the whole article, which meets the reader's only at the end."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Linear(2, D)
        self.mlp = perceptron(3 * D)

    def predict(self, batch: Batch) -> Tensor:
        u = self.embed.reader(batch)
        document = self.read(batch, u) + self.embed.title(batch)
        return self.mlp(torch.cat([document * u, u, self.context(batch.length)], dim=1)).squeeze(1)

    def read(self, batch: Batch, u: Tensor) -> Tensor:
        raise NotImplementedError


class BagOfWords(Network):
    def predict(self, batch: Batch) -> Tensor:
        document = pool(self.embed.words, batch.words_by_view, "mean") + self.embed.title(batch)
        return (document * self.embed.reader(batch)).sum(dim=1)


class CharCnn(_DocumentLevel):
    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(_ALPHABET, 16, padding_idx=0)
        self.layers = nn.Sequential(
            # Strides in place of pooling, which would cost several times all the other networks.
            *(nn.Conv1d(16, 32, 7, stride=3), nn.ReLU()),
            *(nn.Conv1d(32, 64, 7, stride=3), nn.ReLU()),
            *(nn.Conv1d(64, D, 3), nn.ReLU(), nn.AdaptiveMaxPool1d(1), nn.Flatten()),
        )

    def read(self, batch: Batch, u: Tensor) -> Tensor:
        codes, offsets, view = batch.opening
        grid = codes.new_zeros(len(u), OPENING_CHARACTERS)
        grid[view, torch.arange(len(codes), device=u.device) - offsets[view]] = codes % _ALPHABET
        distinct, back = grid.unique(dim=0, return_inverse=True)
        return self.layers(self.characters(distinct).mT)[back]


class HanPooling(_DocumentLevel):
    def __init__(self) -> None:
        super().__init__()
        self.h_s = nn.Linear(D, D, bias=False)

    def read(self, batch: Batch, u: Tensor) -> Tensor:
        documents = []
        for views, s, sizes in self.embed.units(batch, u):
            real = sizes > 0
            scores = (s @ self.h_s(u[views])[..., None]).masked_fill(~real[..., None], -1e4)
            documents.append(self.join(s * scores.softmax(dim=1), real))
        return torch.cat(documents)

    def join(self, weighted: Tensor, real: Tensor) -> Tensor:
        return weighted.sum(dim=1)


class HanGru(HanPooling):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(D, D, batch_first=True)

    def join(self, weighted: Tensor, real: Tensor) -> Tensor:
        last = (real.sum(dim=1) - 1).clamp(min=0)
        return self.gru(weighted)[0][torch.arange(len(last), device=last.device), last]


class SanSingle(San):
    """The reader plays no part in reading the article, and comes in after it."""

    def __init__(self) -> None:
        super().__init__()
        self.embed.h_w.weight.requires_grad_(False).zero_()

    def interact(self, e: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return e

    def shortcut(self, s: Tensor, sizes: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return (gist(s, sizes, v) * u).sum(dim=1)


class SanUnordered(San):
    def place(self, s: Tensor) -> Tensor:
        return s


class SanGru(San):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(D, D, batch_first=True)

    def relate(self, h: Tensor, real: Tensor) -> Tensor:
        return self.gru(h)[0] @ self.k_m


TABLE_4: dict[str, type[Network]] = {
    "BOW": BagOfWords,
    "Char CNN": CharCnn,
    "HAN-gru": HanGru,
    "HAN-pooling": HanPooling,
    "SAN-single": SanSingle,
    "SAN-unordered": SanUnordered,
    "SAN-gru": SanGru,
    "SAN-complete": San,
}
