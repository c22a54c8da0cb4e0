"""Debian's packages that Python's packages need."""

import subprocess
from collections.abc import Iterable

from .text import say

COMPILER = ("build-essential", "python3-dev", "pkg-config")
#: Debian's packages that it takes to build these from source.
TO_BUILD = {
    "dbus-python": "libdbus-1-dev libglib2.0-dev",
    "cffi": "libffi-dev",
    "cryptography": "libssl-dev libffi-dev cargo",
    "gdal": "libgdal-dev",
    "gssapi": "libkrb5-dev",
    "h5py": "libhdf5-dev",
    "lxml": "libxml2-dev libxslt1-dev zlib1g-dev",
    "mariadb": "libmariadb-dev",
    "mysqlclient": "default-libmysqlclient-dev",
    "pillow": "libjpeg-dev zlib1g-dev libfreetype-dev",
    "psycopg-c": "libpq-dev",
    "psycopg2": "libpq-dev",
    "psycopg2-binary": "libpq-dev",
    "pyaudio": "portaudio19-dev",
    "pycairo": "libcairo2-dev",
    "pycurl": "libcurl4-openssl-dev libssl-dev",
    "pygobject": "libgirepository-2.0-dev libgirepository1.0-dev libcairo2-dev",
    "pygraphviz": "libgraphviz-dev graphviz",
    "pyicu": "libicu-dev",
    "pyodbc": "unixodbc-dev",
    "python-ldap": "libldap-dev libsasl2-dev",
    "shapely": "libgeos-dev",
    "systemd-python": "libsystemd-dev",
    "xmlsec": "libxmlsec1-dev",
}
#: And to use these, which load a library or start a program that no wheel holds.
TO_RUN = {
    "cairocffi": "libcairo2",
    "gitpython": "git",
    "graphviz": "graphviz",
    "opencv-python": "libgl1 libglib2.0-0t64",
    "psycopg": "libpq5",
    "pydot": "graphviz",
    "pygraphviz": "libglib2.0-0t64 libx11-6 libxext6 libxrender1",
    "python-magic": "libmagic1t64",
    "weasyprint": "libpangoft2-1.0-0",
}
_asked_for: set[str] = set()


def install_packages(names: Iterable[str]) -> bool:
    """Whether any of them is new."""
    new = sorted(set(names) - _asked_for)
    _asked_for.update(new)
    if new and subprocess.run(["install-packages", *new], check=False).returncode:
        say(f"Debian's {', '.join(new)} cannot be installed")
        return False
    return bool(new)
