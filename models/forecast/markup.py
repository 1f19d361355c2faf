"""A draft in plain text, Markdown or HTML, as a title and paragraphs."""

import re
from typing import Literal

from lxml import etree, html  # pyright: ignore[reportAttributeAccessIssue]
from markdown_it import MarkdownIt

from ...core.errors import ModelError
from . import documents

Format = Literal["text", "markdown", "html"]

MAX_CHARACTERS = 200_000

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n\w[\w-]* *[:=].*?\n\1 *(\n|\Z)", re.S)
_SPACES = re.compile(r"\s+")
_UNREAD = ("script", "style", "template", "noscript", "svg", "nav", "aside", "footer", "button")
_BLOCKS = ("p", "div", "li", "dd", "dt", "tr", "blockquote", "pre", "figcaption", "section", "hr")
_GAPS = dict.fromkeys([*_BLOCKS, *(f"h{level}" for level in range(1, 7))], "\n\n")
_GAPS |= {"br": "\n", "td": " ", "th": " "}


def read(draft: str, format: Format) -> tuple[str | None, str]:
    """A draft's main heading, if it has one, and its text with blank lines between paragraphs."""
    if len(draft) > MAX_CHARACTERS:
        raise ModelError(
            f"The draft has {len(draft):,} characters, and the most is {MAX_CHARACTERS:,}. "
            "Give the article alone, without images or the page around it."
        )
    title, text = None, "\n".join(draft.replace("\0", "").removeprefix("\ufeff").splitlines())
    if format == "markdown":
        text = MarkdownIt().enable(["table", "strikethrough"]).render(_FRONT_MATTER.sub("", text))
    if format != "text":
        title, text = _from_html(text)
    if not (paragraphs := documents.paragraphs(text)):
        raise ModelError("The draft has no words. Give the article's text.")
    return title, "\n\n".join(paragraphs)


def _from_html(markup: str) -> tuple[str | None, str]:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    # Wrapped, since lxml refuses a document with no element.
    page = html.document_fromstring(f"<body>{markup}".encode(), parser)
    etree.strip_elements(page, *_UNREAD, with_tail=False)
    headings = page.xpath("(//h1)[1]") + page.xpath("//title")
    title = " ".join(headings[0].text_content().split()) if headings else None
    for heading in headings:
        heading.clear(keep_tail=True)
    body = max(page.iter("article"), key=lambda part: len(part.text_content()), default=page)
    body.tail = None
    pieces = []
    for event, element in etree.iterwalk(body, events=("start", "end")):
        text = element.text if event == "start" else element.tail
        gap = "" if (event, element.tag) == ("end", "br") else _GAPS.get(element.tag, "")
        pieces += gap, _SPACES.sub(" ", text or "")
    return title, "".join(pieces)
