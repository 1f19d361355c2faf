"""From a failure to its status and reason."""

from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from psycopg.errors import QueryCanceled
from starlette.exceptions import HTTPException

from ..core.errors import DwellError, NotFoundError
from ..store.postgres import database
from .access import TIMEOUT_SECONDS

EXPLAINED = (DwellError, HTTPException, RequestValidationError, *database.UNAVAILABLE)


def explain(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    """The status, the reason and any headers for one of EXPLAINED."""
    match error:
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case RequestValidationError():
            first = error.errors()[0]
            return 400, f"{first['loc'][-1]}: {first['msg']}", None
        case DwellError():
            return 404 if isinstance(error, NotFoundError) else 400, str(error), None
    if isinstance(getattr(error, "orig", None), QueryCanceled):
        reason = f"That took over {TIMEOUT_SECONDS} s. Choose a shorter range, or ask dwellctl."
        return 504, reason, None
    return 503, "The database cannot be reached.", {"retry-after": "5"}
