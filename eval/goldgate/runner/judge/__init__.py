"""A model that settles the answers which the rules are unsure of, if the user names one."""
