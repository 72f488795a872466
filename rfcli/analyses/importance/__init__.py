"""Ranking the features, alone and in groups, and saying which way they act."""
