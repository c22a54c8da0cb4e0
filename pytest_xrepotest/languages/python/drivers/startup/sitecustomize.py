"""Runs first in each Python process that a test starts, and then gives way to the module that it hides."""

import os
import sys


def _start() -> None:
    folder = __file__.rpartition("/")[0]
    sys.path[:] = [folder.rpartition("/")[0], *(each for each in sys.path if each != folder)]
    try:
        children = __import__("xrepotest_driver.children").children
    finally:
        del sys.path[0]
    children.join(os.environ.get(children.VARIABLE, "/out/python-job"))
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = ours


_start()
