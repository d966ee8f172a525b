"""Reads, checks, freezes, compares and imports gold sets."""
