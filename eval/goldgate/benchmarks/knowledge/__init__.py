"""Benchmarks whose gold and outputs are structured data: entities, links and compliance gaps."""
