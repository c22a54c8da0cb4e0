"""Reads the files that declare things, and tells the user what was left out."""

import configparser
import importlib
import importlib.metadata
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return dict(importlib.import_module("tomllib").loads(read_text(file)))
    except ValueError as error:
        sys.exit(f"error: {file.name} is not valid TOML: {error}")


def read_ini(file: Path) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(read_text(file))
    return parser


def read_text(file: Path | str) -> str:
    content = Path(file).read_bytes() if Path(file).is_file() else b""
    # PowerShell writes the output of `pip freeze` this way.
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def say(notice: str) -> None:
    print(f"xrepotest: {notice}", flush=True)
