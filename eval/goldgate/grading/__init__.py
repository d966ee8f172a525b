"""Pure rules that say whether a text states a fact, and why."""
