"""The errors that users are meant to read."""


class InputError(ValueError):
    """A fault in the user's input. The message names the place, the cause and the fix."""
