"""Scores of predictions, each with what it needs for an interval."""
