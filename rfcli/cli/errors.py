"""The one place where an exception becomes a message and an exit status."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from typer import Exit

from rfcli.errors import InputError, cause_of, is_interruption
from rfcli.render import terminal
from rfcli.words import message

FAILED, BAD_INPUT, DRIFTED, INTERRUPTED = 1, 2, 3, 130

_WRONG_PATH = (
    *(errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR, errno.ENOTDIR),
    *(errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP, errno.EROFS),
)


@contextmanager
def handled(in_chinese: bool = False) -> Iterator[None]:
    terminal.language = "zh" if in_chinese else "en"
    try:
        yield
    except Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, InputError) and error.language:
            terminal.language = error.language
        status, text = _explain(error)
        terminal.complain(text)
        raise Exit(status) from None


def _explain(error: BaseException) -> tuple[int, str]:
    if is_interruption(error):
        return INTERRUPTED, message("terminal.interrupted")
    if isinstance(error, InputError):
        return BAD_INPUT, message("terminal.error", text=error.text)
    if isinstance(error, MemoryError):
        return FAILED, message("terminal.memory")
    if isinstance(error, OSError) and error.strerror:
        cause = cause_of(error)
        if error.filename:
            cause = message("list.placed", place=error.filename, text=cause)
        if error.errno in _WRONG_PATH:
            return BAD_INPUT, message("terminal.wrong_path", cause=cause)
        status = BAD_INPUT if error.errno == errno.EBUSY else FAILED
        return status, message("terminal.system", cause=cause)
    return FAILED, message("terminal.bug", traceback="".join(traceback.format_exception(error)))
