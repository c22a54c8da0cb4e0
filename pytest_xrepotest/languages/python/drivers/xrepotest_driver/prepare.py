"""Run once by the builder: checks the tools, compiles the driver, and reports how bytecode files are named."""

import compileall
import importlib.util
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

from .job import Job


def main(job: Job) -> None:
    for tool in ("pytest", "coverage"):
        if importlib.util.find_spec(tool) is None:
            sys.exit(f"No module named {tool!r}")
    # Another sandbox may get this bytecode, and its copy of the sources has other times.
    compileall.compile_dir(
        Path(__file__).parent.parent, quiet=2, force=True, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
    )
    Path(job.report).write_text(sys.implementation.cache_tag)
