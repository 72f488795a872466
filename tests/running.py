"""Running `rf` in a test, in this process or in one of its own."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

import rfcli
from rfcli.cli import run

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals or fork")


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def folder(self):
        assert self.status == 0, self.err
        return Path(re.split("Saved in |已保存到 ", self.out)[-1].strip())


def rf(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Done(status, out.getvalue(), err.getvalue())


def start_python(*arguments, **options):
    """A child process that imports the same rfcli as the tests do."""
    environment = os.environ | {"PYTHONPATH": str(Path(rfcli.__file__).parents[1])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=environment, **(pipes | options))


def start_rf(*arguments, **options):
    return start_python("-m", "rfcli", *arguments, **options)
