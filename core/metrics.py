"""Every Prometheus metric."""

from prometheus_client import Counter, Gauge, Histogram

# Each process's own, since it started.
ACCEPTED = Counter("dwell_beacons_accepted", "Beacons made durable.")
DROPPED = Counter("dwell_beacons_dropped", "Beacons answered 204 and not stored.", ["reason"])
REFUSED = Counter("dwell_beacons_refused", "Beacons, or unreadable requests, refused.", ["reason"])
SINK_SECONDS = Histogram("dwell_sink_write_seconds", "Time that one shared write took.")
BATCH_SECONDS = Histogram("dwell_batch_seconds", "Time that scoring and storing one batch took.")
HEALTHY = Gauge("dwell_healthy", "1 while /healthz is ok and no record was lost in the last day.")

# The whole installation's, read at each scrape.
LAG_RECORDS = Gauge("dwell_lag_records", "Kafka records that are not yet stored.")
LAG_SECONDS = Gauge("dwell_lag_seconds", "The age of the oldest of those.")
EXPIRES_IN = Gauge("dwell_lag_expires_in_seconds", "Until retention may delete the oldest of them.")
LOST_RECORDS = Gauge("dwell_lost_records", "Kafka records deleted unread in the last day.")
LOG_CUTS = Gauge("dwell_log_cuts", "Partitions whose log was cut or replaced in the last day.")
SET_ASIDE = Gauge("dwell_set_aside_records", "Records that could not be stored as views.")
MODE_MODEL = Gauge("dwell_mode_model_version", "The live mixture.")
DWELL_MODEL = Gauge("dwell_dwell_model_version", "The live dwell model, or 0.", ["site"])
