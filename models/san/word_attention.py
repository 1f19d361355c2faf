"""Equations 5 and 6, forward and backward, without ever building a (words, d) tensor.

Written plainly, the gathered word vectors and their gradients are most of a step's time and
memory. Here every product with them is one pass over the embedding table's own rows.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Bags

_PIECE = 256


def attend(table: Tensor, queries: Tensor, units: Bags, by_view: Bags) -> Tensor:
    """Each unit's words, weighted by a softmax of their products with its view's query."""
    with torch.autocast(table.device.type, enabled=False):
        return _WordAttention.apply(table, queries.to(table.dtype), units, by_view)  # pyright: ignore[reportReturnType]


class _WordAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, queries: Tensor, units: Bags, by_view: Bags) -> Tensor:
        scores = _products(queries, table, by_view)  # (words,)
        scores -= _reduce(scores, "max", units)
        weights = scores.exp_()
        weights /= _reduce(weights, "sum", units)
        ctx.save_for_backward(table, queries, weights)
        ctx.bags = units, by_view
        return _weighted_sums(table, units.rows, units.offsets, weights)  # (places, d)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        table, queries, weights = ctx.saved_tensors
        units, by_view = ctx.bags
        d_units = gradients[0].contiguous()
        d_weights = _products(d_units, table, units)
        d_scores = weights * (d_weights - _reduce(weights * d_weights, "sum", units))
        d_queries = _weighted_sums(table, by_view.rows, by_view.offsets, d_scores)

        # Sorted by word, the table's gradient is two more sets of weighted sums.
        words, order = units.rows.int().sort(stable=True)
        offsets = torch.searchsorted(words, torch.arange(len(table) + 1, device=table.device))
        # A GPU adds up each bag serially, and the commonest word fills a tenth of a batch.
        cuts = torch.arange(0, len(words), _PIECE, device=table.device)
        pieces = torch.cat([offsets, cuts]).sort().values

        def by_piece(vectors: Tensor, bags: Bags, factors: Tensor) -> Tensor:
            rows, factors = bags.bag.index_select(0, order), factors.index_select(0, order)
            return _weighted_sums(vectors, rows, pieces, factors)

        sums = by_piece(d_units, units, weights).add_(by_piece(queries, by_view, d_scores))
        each = torch.arange(len(sums), device=table.device)
        d_table = _weighted_sums(sums, each, torch.searchsorted(pieces, offsets), None)
        return d_table, d_queries, None, None


def _products(vectors: Tensor, table: Tensor, bags: Bags) -> Tensor:
    """Each entry's row of the table, times its bag's vector."""
    # This is the gradient of `_weighted_sums` by its weights, for which torch has a kernel.
    kernel = torch.ops.aten._embedding_bag_per_sample_weights_backward
    return kernel(vectors, table, bags.rows, bags.offsets[:-1], bags.bag, 0)


def _weighted_sums(table: Tensor, rows: Tensor, offsets: Tensor, weights: Tensor | None) -> Tensor:
    # Detached, or torch would prepare for a backward pass of its own.
    return functional.embedding_bag(
        rows,
        table.detach(),
        offsets,
        mode="sum",
        per_sample_weights=weights,
        include_last_offset=True,
    )


def _reduce(values: Tensor, how: str, bags: Bags) -> Tensor:
    """Each bag's maximum or sum, repeated for each of its entries."""
    return torch.segment_reduce(values, how, offsets=bags.offsets, unsafe=True).index_select(
        0, bags.bag
    )
