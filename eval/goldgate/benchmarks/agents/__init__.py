"""Benchmarks of agents that investigate a broken system."""
