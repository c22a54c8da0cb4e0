"""Run once by the builder: checks the tools, compiles the driver, and prints how bytecode files are named."""

import compileall
import importlib.util
import sys
from pathlib import Path

from .job import Job


def main(_job: Job) -> None:
    for tool in ("pytest", "coverage"):
        if importlib.util.find_spec(tool) is None:
            sys.exit(f"No module named {tool!r}")
    compileall.compile_dir(Path(__file__).parent.parent, quiet=2)
    print(sys.implementation.cache_tag)
