"""Tells the user what is going on."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_xrepotest.records import printable

#: Shows one line.
Progress = Callable[[str], None]
_QUIET_SECONDS = 5.0


def to_stderr(message: str) -> None:
    """The `Progress` of a front that has no terminal of its own."""
    print(f"xrepotest: {printable(message)}", file=sys.stderr)


@contextmanager
def heartbeat(doing: str, latest: Callable[[], str] = str) -> Iterator[None]:
    """On a terminal, show for how long a slow step has run, and its `latest` line of output."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(1):
            bar.set_postfix_str(" ".join(latest().split()), refresh=False)
            bar.update()

    with tqdm(desc=doing, bar_format="{desc}: {elapsed}{postfix}", leave=False, delay=_QUIET_SECONDS) as bar:
        threading.Thread(target=beat, name="xrepotest-heartbeat", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
