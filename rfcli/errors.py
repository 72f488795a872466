"""The errors and warnings that users are meant to read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from rfcli.words import Language, Words, message, translated


class InputError(ValueError):
    """A fault in the user's input. The message names the place, the cause and the fix."""

    language: Language | None = None
    """Set on its way out, by `speaking`."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.text = text

    def __str__(self) -> str:
        return Words(self.language or "en").of(self.text)

    @staticmethod
    def of(key: str, /, **values: object) -> "InputError":
        return InputError(message(key, **values))


@contextmanager
def speaking(language: Language | None) -> Iterator[None]:
    """An `InputError` that leaves the block reads in this language, wherever it was raised."""
    try:
        yield
    except InputError as error:
        error.language = language or error.language
        raise


def is_interruption(error: BaseException) -> bool:
    """Where Ctrl-C lands inside pydantic's core, it comes out as one of pydantic's errors."""
    is_wrapped = "pydantic" in type(error).__module__ and "KeyboardInterrupt: " in str(error)
    return isinstance(error, KeyboardInterrupt) or is_wrapped


def cause_of(error: OSError) -> str:
    return translated(error.strerror or "", f"errno.{errno.errorcode.get(error.errno or 0)}")


def warn_in_python(text: str, language: Language = "en") -> None:
    """Through `warnings`, from the first line outside this package."""
    import sys
    import warnings

    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("rfcli.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(Words(language).of(text), stacklevel=level)
