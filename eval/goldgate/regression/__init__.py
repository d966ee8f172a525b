"""Compares a run with a baseline, and blesses one."""
