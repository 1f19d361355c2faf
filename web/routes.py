"""Routes whose functions return an answer. Its type is what OpenAPI says of the route."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Depends, Query, Request, Response

from ..answers import contexts, tables

_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


@dataclass
class Error:
    error: str


ERRORS: dict[int | str, dict[str, Any]] = {"default": {"model": Error}}


@dataclass
class _Format:
    request: Request
    format: Literal["json", "csv"] = "json"
    table: Annotated[str | None, Query(description="Which of the answer's lists, as CSV.")] = None

    def limit(self, given: int) -> int:
        """A download has the whole list, unless it asks for less."""
        whole = self.format == "csv" and "limit" not in self.request.query_params
        return contexts.EVERYTHING if whole else given

    def csv(self, answer: Any) -> Response:
        name = self.table or getattr(answer, "by", None) or self.request.scope["route"].name
        attachment = {"content-disposition": f'attachment; filename="{answer.site}-{name}.csv"'}
        # With the mark by which Excel knows UTF-8.
        body = tables.to_csv(answer, self.table).encode("utf-8-sig")
        return Response(body, 200, _HEADERS | attachment, "text/csv")


Format = Annotated[_Format, Depends()]


def encoded(route: Callable[..., Any]) -> Callable[..., Response]:
    """Send the answer as JSON, or as CSV if the route has an `output` that asks for it.

    FastAPI would check each answer against its type again, and take far longer to encode it.
    """

    @functools.wraps(route)
    def respond(**arguments: Any) -> Response:
        answer, output = route(**arguments), arguments.get("output")
        if output and output.format == "csv":
            return output.csv(answer)
        return Response(msgspec.json.encode(answer), 200, _HEADERS, "application/json")

    return respond
