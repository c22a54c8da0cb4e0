"""What a file's path says: its language, its module and its layer."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from pytest_xrepotest.curation.pulls.records import Layer
from pytest_xrepotest.languages.kit.roles import Role, role_of
from pytest_xrepotest.protocols import Language

#: Languages that can be counted, though no plugin reads them.
_OTHERS = {
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .cxx .hpp",
    "CSS": ".css .scss",
    "Cython": ".pyx .pxd",
    "Fortran": ".f .f90",
    "HTML": ".html",
    "Java": ".java",
    "JavaScript": ".js .jsx .mjs .cjs",
    "Kotlin": ".kt .kts",
    "Lua": ".lua",
    "Perl": ".pl .pm",
    "R": ".r",
    "Scala": ".scala",
    "Shell": ".sh .bash",
    "Swift": ".swift",
    "TypeScript": ".ts .tsx",
    "Vue": ".vue",
}
_BY_SUFFIX = {suffix: title for title, suffixes in _OTHERS.items() for suffix in suffixes.split()}
_OTHERS_TESTS = re.compile(r"[._](test|spec)\.\w+$|(^|/)test_[^/]*$|Tests?\.(java|kt|cs|scala|swift)$")
_API = re.compile(r"(^|/)(api|routers?|routes?|handlers?|endpoints?|views?|controllers?)/", re.IGNORECASE)
_CONFIG = re.compile(
    r"(^|/)(\.[^/]|dockerfile|docker-compose|(make|rake|gem)file|setup\.(py|cfg)$|requirements[^/]*\.txt$"
    r"|(package|composer)(-lock)?\.json$|go\.(mod|sum)$|pom\.xml$)|^[^/]*\.(ya?ml|ini|xml|dist)$|\.(toml|lock|gemspec)$",
    re.IGNORECASE,
)
_PROSE = re.compile(
    r"(^|/)(docs?/|(readme|change(s|log)|history|news|authors|licen[cs]e)\b)|\.(md|rst|txt|adoc)$", re.I
)


class Paths:
    def __init__(self, languages: Sequence[Language]) -> None:
        self.languages = [each for each in languages if each.outline]

    def language(self, path: str) -> Language | None:
        return next((each for each in self.languages if each.outline and path.endswith(each.outline.suffixes)), None)

    def language_title(self, path: str) -> str | None:
        language = self.language(path)
        return language.title if language else _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())

    def role(self, path: str) -> Role:
        language = self.language(path)
        if language is None and _OTHERS_TESTS.search(path):
            return "test"
        return role_of(path, language.outline if language else None)

    def is_code(self, path: str) -> bool:
        return self.role(path) == "code" and self.language_title(path) is not None

    def layer(self, path: str) -> Layer | None:
        """Prose is in no layer: a changelog's line would otherwise pass for a change to the core."""
        if self.role(path) == "test":
            return "test"
        if _CONFIG.search(path):
            return "config"
        if _PROSE.search(path) and not self.is_code(path):
            return None
        return "api" if _API.search(path) else "core"


def modules_of(paths: Iterable[str]) -> list[str]:
    """A file at the top is a module of its own."""
    return sorted({path.partition("/")[0] for path in paths})
