"""Writing a resolved config, and the paths in it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from rfcli.config.sections import Config


def path_places(data: Any) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each path in a `data` section as typed: its dotted key, its mapping, and its key there."""
    if not isinstance(data, dict):
        return
    joins = data["join"] if isinstance(data.get("join"), list) else [data.get("join")]
    places: list[tuple[str, Any, str]] = [("path", data, "path"), ("test_path", data, "test_path")]
    places += [(f"join.{at}.path", join, "path") for at, join in enumerate(joins)]
    for name, mapping, key in places:
        if isinstance(mapping, dict) and isinstance(mapping.get(key), str):
            yield name, mapping, key


def input_paths(config: Config) -> Iterator[tuple[str, Path]]:
    for name, mapping, key in path_places(config.data.model_dump(mode="json")):
        yield name, Path(mapping[key])


def config_text(config: Config, folder: Path) -> str:
    """YAML that gives this config again when it is read from a file in `folder`."""
    values = config.model_dump(mode="json")
    for _, mapping, key in path_places(values["data"]):
        mapping[key] = _relative(Path(mapping[key]), folder)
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
