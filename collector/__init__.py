"""From the browser to a sink: the snippet, the beacon, HTTP ingest and the Kafka producer."""
