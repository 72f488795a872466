"""The exact search for the best split of many nodes at once."""
