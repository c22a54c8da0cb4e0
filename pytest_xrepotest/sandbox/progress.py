"""Shows that a long step is still alive."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str], None]

_BEAT_SECONDS = 20.0
_SHOWN_CHARACTERS = 100


@contextmanager
def heartbeat(progress: Progress, doing: str, latest: Callable[[], str] = str) -> Iterator[None]:
    """`latest` gives the step's last line of output."""
    ended, started = threading.Event(), time.monotonic()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            line, words = f"  still {doing} ({time.monotonic() - started:.0f} s)", " ".join(latest().split())
            progress(f"{line}: {words[:_SHOWN_CHARACTERS]}" if words else line)

    threading.Thread(target=beat, name="xrepotest-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
