"""The mathematics. Arrays in and out; no database, Kafka or HTTP."""
