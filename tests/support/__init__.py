"""What tests and benchmarks share: servers, processes and sample data."""
