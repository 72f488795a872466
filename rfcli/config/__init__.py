"""From YAML files, presets and command-line overrides to settings."""

from rfcli.config.sections import Config

__all__ = ["Config"]
