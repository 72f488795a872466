"""The model file. `format.toml` says what it holds."""
