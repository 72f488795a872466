"""Users' text in a message: quoted, listed, and with its control codes spelled out."""

import json
import re
from collections.abc import Sequence

from rfcli.words import Message, joined, message

# Control codes, and the marks that break or reverse a line. A newline is dealt with by the caller.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out the control codes: an escape character becomes \\x1b."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)


def quoted(text: str) -> Message:
    return message("list.quoted", name=text)


def listing(names: Sequence[str], most: int = 8) -> Message:
    return first_few([quoted(name) for name in names[:most]], len(names))


def first_few(shown: Sequence[str], total: int) -> Message:
    items, more = joined("join.comma", shown), total - len(shown)
    return message("list.more", items=items, count=more) if more else items


def flow_mapping(key: str, values: Sequence[str]) -> str:
    """A setting to copy into a config or after --set."""
    return json.dumps({key: list(values)}, ensure_ascii=False)
