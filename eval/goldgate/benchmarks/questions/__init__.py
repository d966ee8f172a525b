"""Benchmarks that ask gold questions with no schedule to keep."""
