"""from_conda_forge.py PACKAGE FOLDER: install a package from conda-forge, with its dependencies."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(package: str, folder: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
# The library's threads can crash the interpreter while it shuts down.
os._exit(0)
