"""Saved pages from real publishers, each with its article's text beside it."""

import json

# The pixels spanned by the longest run of visible text that belongs to the known article.
_SPAN = """(known) => {
    const squeeze = (text) => text.replace(/\\s+/g, "");
    known = squeeze(known);
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    const pieces = [];
    for (let node; (node = walker.nextNode()); ) {
        const text = squeeze(node.data);
        range.selectNode(node);
        const box = range.getBoundingClientRect();
        const at = text.length >= 20 && box.height ? known.indexOf(text) : -1;
        if (at < 0) continue;
        // Headlines and captions repeat the text out of order, so chain pieces that follow on.
        const piece = { at, weight: text.length, top: box.top, bottom: box.bottom };
        for (const before of pieces) {
            if (before.at < at && before.weight + text.length > piece.weight) {
                piece.weight = before.weight + text.length;
                piece.top = before.top;
            }
        }
        pieces.push(piece);
    }
    const best = pieces.reduce((a, b) => (b.weight > a.weight ? b : a));
    return [best.top + scrollY, best.bottom + scrollY];
}"""


def open_page(reader, path, source="/dwell.js"):
    reader.open(path.read_text(encoding="utf-8"), "/story", f"<script defer src={source}></script>")


def last_beacon(reader):
    """Hide the page, and take its beacon at the source, which saves waiting for it to arrive."""
    reader.page.evaluate("() => { navigator.sendBeacon = (url, body) => (window.sent = body) }")
    reader.hide()
    return json.loads(reader.page.evaluate("sent"))


def text_span(page, path):
    return page.evaluate(_SPAN, path.with_suffix(".txt").read_text(encoding="utf-8"))
