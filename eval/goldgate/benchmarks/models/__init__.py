"""The speed and memory of a model server."""
