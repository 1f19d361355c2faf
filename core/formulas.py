"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

Such text gets an apostrophe in front, and loses it again on import.
"""

import re

STARTS = "=+-@\t\r"

# Text that already starts with apostrophes gets one more, so that the way back is exact.
_FORMULA = re.compile(f"'*[{re.escape(STARTS)}]")
_NUMBER = re.compile(r"[+-]\d[\d.,]*")


def escape(text: str) -> str:
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
