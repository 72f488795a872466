"""The errors and warnings that users are meant to read."""


class InputError(ValueError):
    """A fault in the user's input. The message names the place, the cause and the fix."""


def warn_in_python(text: str) -> None:
    """Through `warnings`, from the first line outside this package."""
    import sys
    import warnings

    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("rfcli.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)
