"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

Such text gets an apostrophe in front, and loses it again on import.
"""

import re

_SIGNS = "=+-@\t\r"
# Only text that starts with one of these can match, which is far quicker to check.
STARTS = (*_SIGNS, "'")
# Where the apostrophe goes, for Python and for Postgres. A number needs none. Text that already
# starts with apostrophes gets one more, so that the way back is exact.
PATTERN = rf"^(?='*[{re.escape(_SIGNS)}])(?![+-][0-9][0-9.,]*\Z)"
_FORMULA = re.compile(PATTERN)


def escape(text: str) -> str:
    return "'" + text if text.startswith(STARTS) and _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
