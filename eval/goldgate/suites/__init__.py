"""Several benchmarks as one gate."""
