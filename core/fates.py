"""What can become of a beacon."""

ACCEPTED, CRAWLER, PREVIEW, EXCLUDED = "accepted", "crawler", "preview", "excluded"
STAFF, FRAMED = "staff", "framed"
# By the status that the request gets.
REFUSALS = {
    400: "malformed",
    403: "foreign",
    405: "malformed",
    413: "too_large",
    429: "rate_limited",
    503: "unavailable",
}
MEANINGS = {
    "accepted": "Accepted",
    "crawler": "Dropped: sent by a crawler",
    "preview": "Dropped: a CMS preview",
    "excluded": "Dropped: a path that the site excludes",
    "staff": "Dropped: from a network that the site excludes",
    "framed": "Dropped: a frame within another of the site's pages",
    "malformed": "Refused: not a valid beacon",
    "foreign": "Refused: not from a registered site",
    "too_large": "Refused: over the limit on size",
    "rate_limited": "Refused: too many from one address",
    "unavailable": "Refused: Kafka or Postgres was away",
}
