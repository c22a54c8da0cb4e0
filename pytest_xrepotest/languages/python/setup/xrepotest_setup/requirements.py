"""Turns each tool's way to name dependencies into the lines of a requirements file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from .text import normal, read_text

_CHORE_TOOLS = re.compile(
    r"(sphinx|mkdocs|mkautodoc|flake8|pylint|tox|types|pre-commit|jupyter)(\b|contrib|trings|lab).*"
    r"|ruff|mypy|pyright|black|isort|twine|nox|build|bandit|notebook|furo|prek|ty"
)


def lines_of(file: Path, project: Path, seen: Sequence[Path] = ()) -> list[str]:
    if file.resolve() in seen:
        return []
    return lines_in(read_text(file), file.parent, project, [*seen, file.resolve()])


def lines_in(text: str, folder: Path, project: Path, seen: Sequence[Path]) -> list[str]:
    """Each can stand alone, in a file that is anywhere."""
    lines = []
    for written in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[= ]\S+|^--require-hashes", "", written).strip()
        # tox hands each of its lines to pip, so one may have options that change nothing in a new environment.
        line = re.sub(r"^-[Uq]+(?=[rce])", "-", re.sub(r"^(-[Uq]+|--upgrade)(\s+|$)", "", line))
        local = re.fullmatch(r"(?:-e|--editable)?[ =]*(?:file:)?(\.[^\[;#]*)(\[.*\])?(?:#.*)?", line)
        if included := re.fullmatch(r"(?:-r|--requirement)[ =]*([^:]+)", line):
            lines += lines_of(folder / included[1], project, seen)
        elif constraints := re.fullmatch(r"(?:-c|--constraint)[ =]*([^:]+)", line):
            lines.append(f"-c {folder / constraints[1]}")
        elif local:
            # A copy of a folder would hide the code under test.
            place = (project / local[1].strip()).resolve()
            lines.append(f"{'-e ' if place.is_dir() else ''}{place.as_uri()}{local[2] or ''}")
        elif line:
            lines.append(line)
    return lines


def in_group(groups: dict[str, Any], name: str) -> Iterator[str]:
    others = {key: value for key, value in groups.items() if key != name}
    for entry in groups.get(name, ()):
        yield from [entry] if isinstance(entry, str) else in_group(others, entry.get("include-group"))


def poetry_lines(dependencies: dict[str, Any]) -> list[str]:
    lines = []
    for name, given in dependencies.items():
        for each in given if isinstance(given, list) else [given]:
            details = each if isinstance(each, dict) else {"version": each}
            if name == "python" or "path" in details:
                continue
            line = f"{name}[{','.join(details['extras'])}]" if details.get("extras") else name
            if "git" in details:
                revision = details.get("rev") or details.get("tag") or details.get("branch") or "HEAD"
                line += f" @ git+{details['git']}@{revision}"
            else:
                line += f" @ {details['url']}" if "url" in details else poetry_range(details.get("version", ""))
            pythons = re.findall(r"([<>=!~]+)([\d.*]+)", poetry_range(details.get("python", "")))
            markers = [f'python_full_version {sign} "{version}"' for sign, version in pythons]
            markers += [f"({details['markers']})"] if "markers" in details else []
            markers += [f'sys_platform == "{details["platform"]}"'] if "platform" in details else []
            lines.append(f"{line} ; {' and '.join(markers)}" if markers else line)
    return lines


def poetry_range(written: str) -> str:
    """In the standard's form. That has no "or", so of several ranges the last is taken."""
    ranges = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!-]*)", written.rpartition("|")[2]):
        numbers = [int(each) for each in re.findall(r"(?:^|\.)(\d+)", version)]
        if sign in ("^", "~"):
            first_set = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
            at = first_set if sign == "^" else min(1, len(numbers) - 1)
            ranges.append(f">={version},<{'.'.join(map(str, [*numbers[:at], numbers[at] + 1]))}")
        else:
            ranges.append(f"{sign if sign not in ('', '=') else '=='}{version}")
    return ",".join(ranges)


def without_chores(lines: Iterable[str]) -> list[str]:
    """Linters and documentation tools are large, and of no use to a test unless the repository imports them."""
    kept = []
    for line in lines:
        with suppress(InvalidRequirement):
            name = normal(Requirement(line).name)
            if _CHORE_TOOLS.fullmatch(name) and name.replace("-", "_") not in imported():
                continue
        kept.append(line)
    return kept


@cache
def imported() -> set[str]:
    """The top-level modules that the repository's code and tests name."""
    files = (file for file in Path().rglob("*.py") if not re.match(r"docs?/|noxfile|setup\.py", str(file)))
    return {name for file in files for name in re.findall(r"(?m)^\s*(?:from|import) (\w+)", read_text(file))}
