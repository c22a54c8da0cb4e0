"""What a project declares: its Pythons, its dependencies, and their locked versions."""

import ast
import importlib
import importlib.metadata
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .requirements import in_group, lines_in, lines_of, poetry_lines, poetry_range, without_chores
from .text import read_ini, read_text, read_toml

_FOR_TESTS = re.compile(r"(?<![a-z])(py)?test(s|ing)?(?![a-z])")
#: Of a folder of requirements files, `base.txt` and the like hold what an application needs to run.
_FOR_DEVELOPMENT = re.compile(r"(?<![a-z])(dev|devel|develop|development|ci|local|base|common|main)(?![a-z])")
_FOR_OLD_VERSIONS = re.compile(r"(?<![a-z])(min|minimum|oldest|lowest)(?![a-z])")
_FOR_CHORES = re.compile(
    r"(?<![a-z])(docs?|documentation|lint(ing)?|typ(es|ing|echeck)|mypy|release|publish|bench(marks?)?|style|pre-commit"
    r"|gpu|cuda\d*|rocm)(?![a-z])"
)


class Project:
    """What one folder declares. A requirement is a line of a requirements file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._manifest = read_toml(self.folder / "pyproject.toml")
        self._poetry = self._table("tool", "poetry")
        self._setup = read_text(self.folder / "setup.py")
        self._cfg = read_ini(self.folder / "setup.cfg")
        self._pipfile = read_toml(self.folder / "Pipfile")
        #: Once it is installed.
        self.distribution: importlib.metadata.Distribution | None = None

    def is_package(self) -> bool:
        if self._table("tool", "uv").get("package") is False or self._poetry.get("package-mode") is False:
            return False
        return bool(self._table("project") or self._poetry or self._setup or self._cfg.has_section("metadata"))

    def has_extensions(self) -> bool:
        """Many a build quietly leaves them out if it finds no compiler."""
        declared = f"{self._setup} {self._table('tool', 'setuptools')}"
        return re.search(r"ext[-_]modules|cffi_modules", declared) is not None

    def pythons(self) -> list[str]:
        ranges = [
            self._table("project").get("requires-python", ""),
            poetry_range(self._table("tool", "poetry", "dependencies").get("python", "")),
            self._cfg.get("options", "python_requires", fallback=""),
        ]
        return ranges + re.findall(r"""python_requires\s*=\s*["']([^"']+)""", self._setup)

    def needed(self) -> list[str]:
        """Without these, the install fails."""
        if self.distribution is None:
            own = self._table("project").get("dependencies") or poetry_lines(self._poetry.get("dependencies", {}))
            listed = lines_of(self.folder / "requirements.txt", self.folder)
            return list(own) or listed or poetry_lines(self._pipfile.get("packages", {}))
        # Only from the folder does uv learn where else than on an index a dependency is.
        if self._table("tool", "uv", "sources"):
            return [f"-e {self.folder.as_uri()}"]
        return [f"{self.distribution.name}=={self.distribution.version}"]

    def optional(self) -> Iterator[tuple[str, list[str]]]:
        """Named sets of requirements. Where two conflict, the earlier one wins."""
        development = {name: lines for name, lines in self._development() if not _FOR_OLD_VERSIONS.search(name)}
        yield from ((name, without_chores(lines)) for name, lines in development.items() if _FOR_TESTS.search(name))
        yield "requirements.txt", without_chores(lines_of(self.folder / "requirements.txt", self.folder))
        for name, lines in development.items():
            if _FOR_DEVELOPMENT.search(name) and not _FOR_TESTS.search(name):
                yield name, without_chores(lines)
        # A module may import what only an extra brings.
        for name, lines in self._extras().items():
            if not (_FOR_CHORES.search(name) or _FOR_OLD_VERSIONS.search(name)):
                yield f"the extra {name}", without_chores(lines)

    def chores(self) -> list[str]:
        """The tools that `optional` leaves out of the sets for tests and development."""
        sets = (each for name, each in self._development() if _FOR_TESTS.search(name) or _FOR_DEVELOPMENT.search(name))
        return list(dict.fromkeys(line for lines in sets for line in lines if not without_chores([line])))

    def indexes(self) -> list[str]:
        return [source["url"] for source in self._poetry.get("source", ()) if "url" in source]

    def locked(self) -> list[str]:
        """A workspace has one lock for all its members."""
        folders = (each for each in (self.folder, *self.folder.parents) if each.is_relative_to(Path.cwd()))
        locks = (folder / name for folder in folders for name in ("uv.lock", "poetry.lock", "pdm.lock"))
        packages: list[Any] = next((read_toml(lock).get("package", []) for lock in locks if lock.is_file()), [])
        versions, pins = Counter(each["name"] for each in packages), []
        for each in packages:
            source = each.get("source", {})
            if source and "registry" not in source and source.get("type") != "legacy":
                continue
            markers = each.get("resolution-markers") or [each.get("markers")]
            markers = list(markers[0].values()) if isinstance(markers[0], dict) else markers
            if versions[each["name"]] == 1:
                pins.append(f"{each['name']}=={each['version']}")
            elif all(markers):
                pins.append(f"{each['name']}=={each['version']} ; " + " or ".join(f"({one})" for one in markers))
        pipenv = json.loads(read_text(self.folder / "Pipfile.lock") or "{}")
        versioned = {**pipenv.get("develop", {}), **pipenv.get("default", {})}
        return pins + [f"{name}{each['version']}" for name, each in versioned.items() if "version" in each]

    def _development(self) -> Iterator[tuple[str, list[str]]]:
        groups = self._table("dependency-groups")
        yield from ((f"the group {name}", list(in_group(groups, name))) for name in groups)
        yield from ((f"the extra {name}", lines) for name, lines in self._extras().items())
        for name, group in self._poetry.get("group", {}).items():
            yield f"Poetry's group {name}", poetry_lines(group.get("dependencies", {}))
        yield "Poetry's dev-dependencies", poetry_lines(self._poetry.get("dev-dependencies", {}))
        yield "Pipfile's dev-packages", poetry_lines(self._pipfile.get("dev-packages", {}))
        yield "uv's dev-dependencies", self._table("tool", "uv").get("dev-dependencies", [])
        for name, lines in self._table("tool", "pdm", "dev-dependencies").items():
            yield f"PDM's group {name}", lines
        for name, environment in self._table("tool", "hatch", "envs").items():
            lines = [*environment.get("dependencies", ()), *environment.get("extra-dependencies", ())]
            yield f"Hatch's environment {'dev' if name == 'default' else name}", lines
        for pattern in ("*requirements*.txt", "requirements/*.txt", "test*/*requirements*.txt"):
            for file in sorted(self.folder.glob(pattern)):
                yield str(file.relative_to(self.folder)), lines_of(file, self.folder)
        yield "tests_require", self._tests_require()
        # A line with a colon holds for some of tox's environments only.
        deps = read_ini(self.folder / "tox.ini").get("testenv", "deps", fallback="").replace("{toxinidir}", ".")
        general = "\n".join(line for line in deps.splitlines() if not re.search("[:{]", line))
        yield "tox's test environment", lines_in(general, self.folder, self.folder, ())

    def _extras(self) -> dict[str, list[str]]:
        if self.distribution is None:
            return dict(self._table("project", "optional-dependencies"))
        extras: dict[str, list[str]] = {}
        for line in self.distribution.requires or ():
            for name in re.findall(r"""extra\s*==\s*["']([^"']+)""", line):
                always = re.sub(r"""extra\s*==\s*["'][^"']+["']""", 'python_version >= "3"', line)
                extras.setdefault(name, []).append(always)
        return extras

    def _tests_require(self) -> list[str]:
        lines = self._cfg.get("options", "tests_require", fallback="").strip().splitlines()
        for listed in re.findall(r"(?i)tests?_require\w*\s*=\s*(\[.*?\])\s*[,)\n]", self._setup, re.DOTALL):
            with suppress(ValueError, SyntaxError):
                lines += ast.literal_eval(listed)
        return lines

    def _table(self, *keys: str) -> dict[str, Any]:
        found = self._manifest
        for key in keys:
            found = found.get(key, {})
        return found
