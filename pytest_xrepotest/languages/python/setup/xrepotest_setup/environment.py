"""Installs into the virtual environment, with uv."""

import importlib
import importlib.metadata
import json
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from .system import COMPILER, TO_BUILD, install_packages
from .text import normal, read_ini, say

VENV = Path(os.environ.get("VIRTUAL_ENV", ""))
PYTHON = VENV / "bin/python3"
_PIP = (str(PYTHON), "-m", "pip", "install", "--no-input", "--no-cache-dir")
SCRATCH = Path("/tmp/xrepotest-install")
# Without the repository's history, a version cannot come from its tags. A high one satisfies any lower bound.
_VERSIONS = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
)


class Environment:
    """Each step asks again for all that came before, so that none can undo another."""

    def __init__(self, pins: Sequence[str]) -> None:
        self._pins = list(pins)
        self._held: list[str] = []

    def add(self, lines: Iterable[str]) -> str:
        """Why that failed, if it did."""
        wanted = list(dict.fromkeys([*self._held, *lines]))
        if wanted == self._held:
            return ""
        fault = install(*as_options(wanted, self._pins))
        if fault and self._pins and "No solution found" in fault:
            # The lock may be older than the manifest.
            named = set(re.findall(r"([\w.-]+)==", fault))
            stale = [pin for pin in self._pins if pin.partition("==")[0] in named]
            rest = [pin for pin in self._pins if pin not in stale]
            if stale and not install(*as_options(wanted, rest)):
                say(f"the lock's {', '.join(stale)} cannot be had with the rest, so other versions are installed")
                self._pins, fault = rest, ""
        if not fault:
            self._held = wanted
        return fault

    def resolved(self, lines: Sequence[str]) -> list[str]:
        """The names of all that these would bring. Empty if that cannot be told."""
        listing = SCRATCH / "resolved.txt"
        options = [each for each in as_options(lines, self._pins) if each != "-r"]
        if not lines or uv("pip", "compile", "--quiet", f"--python={PYTHON}", f"--output-file={listing}", *options):
            return []
        return re.findall(r"(?m)^([\w.-]+)==", listing.read_text())

    def offer(self, name: str, lines: Sequence[str]) -> None:
        """Add as many as can be had."""
        fault = self.add(lines)
        if fault and (len(lines) == 1 or "error sending request" in fault):
            say(f"{', '.join(lines)} of {name} is missing: {fault}")
        elif fault:
            self.offer(name, lines[: len(lines) // 2])
            self.offer(name, lines[len(lines) // 2 :])


def configure() -> None:
    """uv reads none of pip's settings."""
    SCRATCH.mkdir(exist_ok=True)
    os.environ.update(dict.fromkeys(_VERSIONS, "999.0.0"), UV_CACHE_DIR=f"{SCRATCH}/cache", UV_NO_PROGRESS="1")
    os.environ.update(UV_PYTHON_DOWNLOADS="never", UV_PYTHON=str(PYTHON), NO_COLOR="1", UV_NO_WRAP="1")
    os.environ.setdefault("UV_HTTP_TIMEOUT", "180")
    files = [read_ini(Path.home() / name) for name in (".config/pip/pip.conf", ".pip/pip.conf")]
    names = {"index-url": "UV_INDEX_URL", "extra-index-url": "UV_EXTRA_INDEX_URL", "trusted-host": "UV_INSECURE_HOST"}
    for theirs, ours in names.items():
        values = [os.environ.get(f"PIP_{theirs.upper().replace('-', '_')}")]
        values += [file.get(section, theirs, fallback="") for file in files for section in ("install", "global")]
        if value := next(filter(None, values), None):
            os.environ.setdefault(ours, " ".join(value.split()))


def install(*arguments: str) -> str:
    """Why that failed, even with the system's packages that it turned out to need."""
    # pip takes the best version on any index.
    while fault := uv("pip", "install", "--index-strategy=unsafe-best-match", *arguments):
        # A simple index may refuse the HEAD requests that uv makes, and pip does not.
        if "HTTP status" in fault and not subprocess.run([*_PIP, *arguments], check=False).returncode:
            break
        wanted = ["git"] if "Git executable not found" in fault else []
        if failed := re.search(r"Failed to (?:download and )?build `([\w.-]+)", fault):
            wanted += TO_BUILD.get(normal(failed[1]), "").split()
            if wanted or re.search(r"gcc|g\+\+|\bcc\b|Python\.h|[Cc]ompiler|pkg-config", fault):
                wanted += COMPILER
            if re.search(r"\b(cargo|Cargo|rustc|Rust)\b", fault):
                wanted += ["cargo", *COMPILER]
        if not install_packages(wanted):
            return _gist(fault)
    return ""


def uv(*arguments: str) -> str:
    """Its log if it fails."""
    log = []
    with subprocess.Popen(["uv", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in process.stdout or ():
            log.append(line.decode(errors="replace"))
            print(log[-1], end="", flush=True)
    if "Required uv version" in "".join(log) and "UV_NO_CONFIG" not in os.environ:
        os.environ["UV_NO_CONFIG"] = "1"
        return uv(*arguments)
    return "".join(log) if process.returncode else ""


def _gist(log: str) -> str:
    lines = [line.strip(" ×╰─▶├│") for line in log.splitlines()]  # noqa: RUF001 (uv's own signs)
    start = next((at for at, line in enumerate(lines) if re.match("error|Failed|No solution", line)), 0)
    causes = [line for line in lines[start + 2 :] if re.match(r"(\S+: )*(fatal )?(\w*[Ee]rror|Caused by|cause):", line)]
    return " ".join(dict.fromkeys([*lines[start : start + 2], *causes[:1], *causes[-1:]]))[:700]


def as_options(lines: Sequence[str], pins: Sequence[str]) -> list[str]:
    (SCRATCH / "wanted.txt").write_text("\n".join(lines))
    (SCRATCH / "locked.txt").write_text("\n".join(pins))
    return ["-r", f"{SCRATCH}/wanted.txt", *(["-c", f"{SCRATCH}/locked.txt"] if pins else [])]


def distributions() -> list[importlib.metadata.Distribution]:
    return [importlib.metadata.Distribution.at(each) for each in site_packages().glob("*.dist-info")]


def source_of(distribution: importlib.metadata.Distribution) -> Path | None:
    url = json.loads(distribution.read_text("direct_url.json") or "{}").get("url", "")
    return Path(unquote(url.removeprefix("file://"))) if url else None


def site_packages() -> Path:
    return next(VENV.glob("lib/python3*/site-packages"))
