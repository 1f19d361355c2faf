"""How good predictions are, and the plain regressions to compare them with."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .views import LONGEST, SHORTEST, Views

Scores = dict[str, float | None]


def of(views: Views, log_dwell: np.ndarray) -> Scores:
    """Errors in seconds and in log dwell, and how well each reader's views are ranked."""
    predicted = np.exp(log_dwell).clip(SHORTEST, LONGEST)
    error, log_error = predicted - views.held_dwell, np.log(predicted) - views.log_dwell
    return {
        "mae": float(np.abs(error).mean()),
        "rmse": float(np.sqrt(np.square(error).mean())),
        "log_mae": float(np.abs(log_error).mean()),
        "log_rmse": float(np.sqrt(np.square(log_error).mean())),
        "ndcg_5": ndcg(views, predicted, 5),
        "ndcg_10": ndcg(views, predicted, 10),
    }


def ndcg(views: Views, predicted: np.ndarray, k: int) -> float | None:
    """The mean over known readers with several views, with dwell as the gain. Ties share places."""
    _, reader, counts = np.unique(views.reader, return_inverse=True, return_counts=True)
    ranked = (views.reader != 0) & (counts[reader] > 1)
    if not ranked.any():
        return None
    reader, gain = np.unique(reader[ranked], return_inverse=True)[1], views.held_dwell[ranked]

    def dcg(score: np.ndarray) -> np.ndarray:
        order = np.lexsort((-score, reader))
        who, score = reader[order], score[order]
        place = np.arange(len(who)) - np.searchsorted(who, who)
        tie = np.append(0, np.cumsum((np.diff(who) != 0) | (np.diff(score) != 0)))
        discount = np.bincount(tie, (place < k) / np.log2(place + 2)) / np.bincount(tie)
        return np.bincount(who, gain[order] * discount[tie])

    return float((dcg(predicted[ranked]) / dcg(gain)).mean())


def _ridge(*features: str) -> Callable[[Views, Views], np.ndarray]:
    def predict(past: Views, asked: Views) -> np.ndarray:
        from sklearn.linear_model import Ridge

        article = np.append(past.article, asked.article)
        lengths = past.corpus.lengths[article]
        columns = {
            "reader": _indicators(np.append(past.reader, asked.reader)),
            "length": sparse.csr_array(np.column_stack([np.log(lengths.clip(1)), lengths == 0])),
            "article": _indicators(article),
        }
        design = sparse.csr_array(sparse.hstack([columns[name] for name in features]))
        return Ridge().fit(design[: len(past)], past.log_dwell).predict(design[len(past) :])

    return predict


def _indicators(keys: np.ndarray) -> sparse.csr_array:
    column = np.unique(keys, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(keys)), (np.arange(len(keys)), column)))


# Each learns from its first views, and predicts the log dwell of its second.
PLAIN: dict[str, Callable[[Views, Views], np.ndarray]] = {
    "median": lambda past, asked: np.full(len(asked), np.median(past.log_dwell)),
    "length alone": _ridge("length"),
    "ridge on reader": _ridge("reader"),
    "ridge": _ridge("reader", "length", "article"),
}
