"""A Debian root file system made from packages alone, for machines that reach no image registry.

It does what debootstrap's first stage does, in Python, because the host may not run Linux.
"""

import io
import tarfile
from concurrent.futures import ThreadPoolExecutor

from pytest_xrepotest.store.debian import DebianArchive, data_archive

# base-files depends on the virtual package `awk`, which mawk provides.
_BEYOND_ESSENTIAL = ("apt", "mawk", "debconf", "tzdata")
_DEBIAN_NAME_OF = {"386": "i386", "arm": "armhf", "ppc64le": "ppc64el"}


def root_file_system(engine_architecture: str) -> tuple[bytes, str]:
    """A tar archive, and the address of the mirror that its packages came from."""
    debian = DebianArchive(_DEBIAN_NAME_OF.get(engine_architecture, engine_architecture))
    names = debian.smallest_system(_BEYOND_ESSENTIAL)
    with ThreadPoolExecutor(8) as pool:
        debs = dict(zip(names, pool.map(debian.download, names), strict=True))
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as root:
        for name, deb in debs.items():
            with tarfile.open(fileobj=io.BytesIO(data_archive(deb))) as files:
                for entry in files:
                    root.addfile(entry, files.extractfile(entry) if entry.isfile() else None)
            copy = tarfile.TarInfo(f"debs/{name}.deb")
            copy.size = len(deb)
            root.addfile(copy, io.BytesIO(deb))
    return buffer.getvalue(), debian.mirror
