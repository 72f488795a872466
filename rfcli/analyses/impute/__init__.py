"""Filling a table's blanks."""
