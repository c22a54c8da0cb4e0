"""The HTML report: one file, which needs no network and no server."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pytest_xrepotest.analysis.html_report.data import board_data, details
from pytest_xrepotest.analysis.result_sets import Leaderboard
from pytest_xrepotest.protocols import Language

_HERE = Path(__file__).parent


def page(boards: Sequence[Leaderboard], language_for: Callable[[str], Language]) -> Iterator[bytes]:
    """All that came from a model or a repository is in base64, and the script only ever makes text nodes of it."""
    script = "\n".join(
        (_HERE / name).read_text(encoding="utf-8")
        for name in ("base.js", "overview.js", "tasks.js", "gain.js", "main.js")
    )
    parts = {
        "style": (_HERE / "style.css").read_text(encoding="utf-8"),
        "script": script,
        "hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    template = (_HERE / "page.html").read_text(encoding="utf-8").split("{{data}}")
    before, after = (re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], each).encode() for each in template)
    yield before
    yield _packed("index", [board_data(board, language_for) for board in boards])
    # Each task is packed by itself and unpacked when it is opened, so the page starts at once however large it is.
    for number, board in enumerate(boards):
        yield from (_packed(f"task-{number}-{at}", each) for at, each in enumerate(details(board)))
    yield after


def _packed(name: str, value: object) -> bytes:
    packed = base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode()))
    return b'<script type="text/plain" id="%s">%s</script>\n' % (name.encode(), packed)
