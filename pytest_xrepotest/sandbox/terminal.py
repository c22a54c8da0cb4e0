"""Joins this process's standard streams to those of a process in a sandbox."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from pytest_xrepotest.protocols import STDOUT, Process


def is_interactive() -> bool:
    return os.name == "posix" and sys.stdin.isatty() and sys.stdout.isatty()


def converse(process: Process) -> int:
    """Relay its input and output until it ends, and return its exit status."""
    threading.Thread(target=_send_input, args=(process,), daemon=True).start()
    with _raw_terminal(process) if is_interactive() else nullcontext():
        for stream, chunk in process.output():
            target = sys.stdout if stream == STDOUT else sys.stderr
            target.buffer.write(chunk)
            target.flush()
    return process.status()


def _send_input(process: Process) -> None:
    with suppress(OSError, ValueError):
        while typed := os.read(sys.stdin.fileno(), 65536):
            process.write(typed)
    process.end_input()


@contextmanager
def _raw_terminal(process: Process) -> Iterator[None]:
    import termios
    import tty

    def resize(*_signal: object) -> None:
        process.resize(*shutil.get_terminal_size())

    saved, handler = termios.tcgetattr(sys.stdin), signal.signal(signal.SIGWINCH, resize)
    try:
        tty.setraw(sys.stdin, termios.TCSANOW)
        resize()
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)
        signal.signal(signal.SIGWINCH, handler)
