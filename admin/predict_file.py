"""`dwellctl predict`: a file's rows, each with its predicted dwell."""

from pathlib import Path

from sqlalchemy import Engine

from ..core import urls
from ..core.sites import Site
from ..training import serving
from ..training.prediction import Visitor
from .files import fields, output, tables
from .files.tables import Text

_ADDED = ("dwell", "low", "high", "lift", "known_reader", "known_article", "fallback")


def run(
    engine: Engine, site: Site, path: Path, target: Path, options: tables.Options
) -> tuple[int, tables.Reader]:
    """Write each row's prediction. Returns how many, and the reader with the rows it skipped."""
    service = serving.LiveModels()
    with engine.connect() as connection:
        _, predictor = service.predictor(connection, site)

    def predictions(table: tables.Table) -> list[list[object]]:
        given = table.columns
        names = [
            (link[0] if link else None, cms_id or (link[1] if link else None))
            for link, cms_id in zip(given["url"], given["article_id"], strict=True)
        ]
        hashes = [a or b for a, b in zip(given["reader"], given["reader_hash"], strict=True)]
        visitors = list(map(Visitor, hashes, given["traits"], given["device"], given["source"]))
        with engine.connect() as connection:
            found = predictor.predict_pairs(*service.read(connection, site, names), visitors)
        return [[str(getattr(row, name)).lower() for row in found] for name in _ADDED]

    layout = tables.Layout(
        {
            "url": Text(lambda cell: urls.either_name(cell, site)),
            "article_id": fields.identifier(),
            **fields.visitor(predictor.hash_reader),
        },
        required=[("url", "article_id")],
    )
    reader = tables.Reader(layout, options, site.timezone)
    return output.annotate(reader, path, target, _ADDED, predictions), reader
