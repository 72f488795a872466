"""Applying a fitted model to a new table."""
