"""Users' text where a control code would be obeyed, or would not show."""

import re

# Control codes, and the marks that break or reverse a line. A newline is dealt with by the caller.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out the control codes: an escape character becomes \\x1b."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], text)
