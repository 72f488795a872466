"""A file per command: config in, run folder written, result returned."""
