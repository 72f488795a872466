"""Writing a resolved config, and the paths in it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from rfcli.config.sections import Config

PATH_KEYS = ("path", "test_path")


def input_paths(config: Config) -> Iterator[tuple[str, Path]]:
    for key in PATH_KEYS:
        if (path := getattr(config.data, key)) is not None:
            yield key, Path(path)


def config_text(config: Config, folder: Path) -> str:
    """YAML that gives this config again when it is read from a file in `folder`."""
    values = config.model_dump(mode="json")
    for key, path in input_paths(config):
        values["data"][key] = _relative(path, folder)
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _relative(path: Path, folder: Path) -> str:
    absolute = path.parent.resolve() / path.name
    if absolute.anchor != folder.resolve().anchor:
        return absolute.as_posix()  # Windows has no relative path to another drive.
    return Path(os.path.relpath(absolute, folder.resolve())).as_posix()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        """Quote all but plain words, which read back the same under any YAML version."""
        plain = text.isidentifier() and text.lower() not in ("true", "false")
        style = None if plain else "'" if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def items(self, items: list[Any]) -> yaml.Node:
        one_line = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=one_line)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.items)
