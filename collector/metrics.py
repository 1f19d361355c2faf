"""Every Prometheus metric. Counters and histograms are each process's own, since it started."""

from prometheus_client import Counter, Histogram

ACCEPTED = Counter("dwell_beacons_accepted", "Beacons made durable.")
DROPPED = Counter("dwell_beacons_dropped", "Beacons answered 204 and not stored.", ["reason"])
REFUSED = Counter("dwell_beacons_refused", "Beacons, or unreadable requests, refused.", ["reason"])
SINK_SECONDS = Histogram("dwell_sink_write_seconds", "Time that one shared write took.")
BATCH_SECONDS = Histogram("dwell_batch_seconds", "Time that scoring and storing one batch took.")
SET_ASIDE = Counter("dwell_records_set_aside", "Records that could not be stored as views.")
