"""Takes any benchmark from its settings to its result."""
