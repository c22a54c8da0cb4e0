"""Names a repository's licence from the files at its top. That is a hint for its reader, and no legal reading."""

import re
from pathlib import Path

_LICENCE_FILE = re.compile(r"(mit[-_])?((un)?licen[cs]e|copying)", re.IGNORECASE)
_DECLARED = re.compile(r"SPDX-License-Identifier:\s*([\w.+ ()-]+)")
#: The first that fits names a file's licence, so one that quotes another comes before it.
_MARKS = {
    "AGPL-3.0": r"^.{0,200}gnu affero general public license",
    "LGPL-3.0": r"^.{0,200}gnu lesser general public license version 3",
    "LGPL-2.1": r"^.{0,200}gnu lesser general public license version 2",
    "GPL-3.0": r"^.{0,200}gnu general public license version 3",
    "GPL-2.0": r"^.{0,200}gnu general public license version 2",
    "MPL-2.0": r"mozilla public license,? v(ersion|\.) 2",
    "Apache-2.0": r"apache license,? version 2",
    "MIT": r"permission is hereby granted, free of charge, to any person obtaining a copy of this",
    "ISC": r"distribute this software for any purpose with or without fee",
    "BSD-3-Clause": r"in source and binary forms.*endorse or promote",
    "BSD-2-Clause": r"in source and binary forms",
    "Unlicense": r"unencumbered software released into the public domain",
    "BSL-1.0": r"boost software license",
    "CC0-1.0": r"cc0 1\.0",
}
_READ_BYTES = 20_000


def licence_of(*folders: Path) -> str | None:
    """From the first folder with a licence file: SPDX ids with commas, or the file's name if its text is unknown."""
    for folder in folders:
        files = sorted(each for each in folder.iterdir() if _LICENCE_FILE.match(each.name) and each.is_file())
        if files:
            return ", ".join(sorted(set(filter(None, map(_named, files))))) or f"see {files[0].name}"
    return None


def _named(file: Path) -> str | None:
    with file.open("rb") as opened:
        text = opened.read(_READ_BYTES).decode(errors="replace")
    if declared := _DECLARED.search(text):
        return declared[1].strip()
    words = " ".join(re.sub(r"[>*#]", " ", text.lower()).split())
    return next((name for name, mark in _MARKS.items() if re.search(mark, words)), None)
