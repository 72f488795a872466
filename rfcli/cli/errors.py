"""The one place where an exception becomes a message and an exit status."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from typer import Exit

from rfcli.errors import InputError
from rfcli.render.terminal import complain

FAILED, BAD_INPUT, DRIFTED, INTERRUPTED = 1, 2, 3, 130

_WRONG_PATH = (
    *(errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR, errno.ENOTDIR),
    *(errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP, errno.EROFS),
)


@contextmanager
def handled() -> Iterator[None]:
    try:
        yield
    except Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        status, message = _explain(error)
        complain(message)
        raise Exit(status) from None


def _explain(error: BaseException) -> tuple[int, str]:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED, "Interrupted."
    if isinstance(error, InputError):
        return BAD_INPUT, f"Error: {error}"
    if isinstance(error, MemoryError):
        return FAILED, "Error: out of memory. Try fewer rows, trees or jobs, or larger leaves."
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        if error.errno in _WRONG_PATH:
            return BAD_INPUT, f"Error: {place}{error.strerror}. Check the path and its permissions."
        status = BAD_INPUT if error.errno == errno.EBUSY else FAILED
        return status, f"Error: {place}{error.strerror}."
    return FAILED, "".join(traceback.format_exception(error)) + "This is a fault in rf itself."
