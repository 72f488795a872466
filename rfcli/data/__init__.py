"""Generators, table readers, encoding and splits."""
