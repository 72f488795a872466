"""Users' text in a message: quoted, listed, and with its control codes spelled out."""

import json
import re
from collections.abc import Sequence

# Control codes, and the marks that break or reverse a line. A newline is dealt with by the caller.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out the control codes: an escape character becomes \\x1b."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def flow_mapping(key: str, values: Sequence[str]) -> str:
    """A setting to copy into a config or after --set."""
    return json.dumps({key: list(values)}, ensure_ascii=False)
