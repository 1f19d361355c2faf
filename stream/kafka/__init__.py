"""Reaching Kafka, writing to it, and knowing how far it has been read."""
