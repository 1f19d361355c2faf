"""The served network written straight from the paper's equations, on the same weights.

They are what the fast path is tested against, and what it is timed against.
"""

import torch
from torch.nn import functional

from dwell.models.san import network
from dwell.models.san.text import MAX_UNIT_WORDS, MAX_UNITS


class _Plain(network.ServedSan):
    def predict(self, batch):
        u, v = self.embed.reader(batch), self.embed.title(batch)
        # Each word's view, unit and place in that unit.
        view, place = batch.words_by_view.bag, batch.units.bag
        widths = torch.tensor([n for b, n in batch.buckets for _ in range(b)], device=u.device)
        unit = place - (widths.cumsum(0) - widths)[view]
        spot = torch.arange(len(view), device=u.device) - batch.units.offsets[place]
        sizes = u.new_zeros(len(u), MAX_UNITS).index_put(
            (view, unit), u.new_ones(()), accumulate=True
        )
        real = sizes > 0

        z = u @ self.embed.h_w.weight.T  # (4)
        s = self.sentences(z, batch.units.rows, view, unit, spot)
        e = s + self.positions  # (7)
        h = e * (1 + v[:, None]) * u[:, None]  # (8)
        q, k, values = h @ self.w_q, h @ self.w_k, h @ self.w_v
        scores = (q @ k.mT / network.D**0.5).masked_fill(~real[:, None], -1e4)
        m = scores.softmax(dim=2) @ values  # (9, 10)
        c = (self.context(batch.length) + self.embed.topic(batch))[:, None].expand_as(h)
        f = torch.cat([m, h, c], dim=2)  # (11)
        f_k = f @ torch.cat([self.k_m, self.k_h, self.k_c]) * real
        return self.mlp(f_k).squeeze(1) + self.shortcut(s, sizes, u, v)  # (12)


class Padded(_Plain):
    """Every article as 48 units of 64 words."""

    def sentences(self, z, words, view, unit, spot):
        grid = words.new_full((len(z), MAX_UNITS, MAX_UNIT_WORDS), -1)
        grid[view, unit, spot] = words
        w = functional.embedding(grid.clamp(min=0), self.embed.words)
        a = torch.einsum("bnwd,bd->bnw", w, z).masked_fill(grid < 0, -1e4).softmax(dim=2)  # (5)
        return torch.einsum("bnw,bnwd->bnd", a * (grid >= 0), w)  # (6)


class RaggedAutograd(_Plain):
    """One row a word, with no padding among the words."""

    def sentences(self, z, words, view, unit, spot):
        w, group = functional.embedding(words, self.embed.words), view * MAX_UNITS + unit
        scores, zeros = (w * z.index_select(0, view)).sum(dim=1), w.new_zeros(len(z) * MAX_UNITS)
        largest = zeros.scatter_reduce(0, group, scores.detach(), "amax", include_self=False)
        a = (scores - largest[group]).exp()
        a = a / zeros.index_add(0, group, a).index_select(0, group)  # (5)
        s = w.new_zeros(len(zeros), network.D).index_add(0, group, a[:, None] * w)  # (6)
        return s.view(len(z), MAX_UNITS, network.D)
