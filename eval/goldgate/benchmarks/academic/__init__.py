"""Published tests of a model's knowledge and reasoning."""
