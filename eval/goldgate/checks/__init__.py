"""A file for each check of a reply, and the tally that turns their grades into figures."""
