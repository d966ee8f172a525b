"""Load on any HTTP endpoints, with no answers to grade."""
