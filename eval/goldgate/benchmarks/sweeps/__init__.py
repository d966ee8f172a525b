"""Benchmarks that grade answers under open-loop load."""
