"""Every Prometheus metric, counted by each process since it started."""

from prometheus_client import Counter, Histogram

ACCEPTED = Counter("dwell_beacons_accepted", "Beacons made durable.")
CRAWLERS = Counter("dwell_crawlers_dropped", "Requests from crawlers, answered 204 and dropped.")
PREVIEWS = Counter("dwell_previews_dropped", "Beacons from CMS previews, dropped.")
REFUSED = Counter("dwell_requests_refused", "Beacon requests refused.", ["status"])
SINK_SECONDS = Histogram("dwell_sink_write_seconds", "Time that one shared write took.")
SET_ASIDE = Counter("dwell_records_set_aside", "Records that could not be stored as views.")
