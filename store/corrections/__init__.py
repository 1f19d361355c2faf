"""Taking back what should not have been stored, while ingest goes on."""
