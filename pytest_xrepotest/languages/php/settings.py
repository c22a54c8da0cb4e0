"""A project's `phpunit.xml`: what of it applies to one test, and which files its suites hold."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from xml.etree import ElementTree

from pytest_xrepotest.languages.kit.manifests import inside, upwards

#: In the order in which PHPUnit looks for them.
NAMES = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
#: A new test goes into the first of these that a package has.
TEST_FOLDERS = ("tests", "test", "Tests")

_SUITE_ELEMENTS = frozenset({"testsuites", "testsuite", "groups", "logging", "coverage", "filter"})
_SUITE_ATTRIBUTES = (
    *("cache", "recordTestRunHistory", "executionOrder", "stopOn", "defaultTestSuite", "testSuiteLoader"),
    *("colors", "printer", "testdox", "stderr", "failOnEmptyTestSuite"),
    *("forceCovers", "requireCoverage", "beStrictAboutCover", "checkForUnintentionallyCovered"),
)
_PLUGINS = frozenset({"listeners", "extensions"})

Reader = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Settings:
    #: Relative to the repository, as are all paths here.
    path: str
    root: ElementTree.Element

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) or "."

    @property
    def bootstrap(self) -> str | None:
        named = self.root.get("bootstrap", "").strip()
        return inside(self.folder, named) if named else None

    @property
    def has_plugins(self) -> bool:
        return any(len(child) for child in self.root if child.tag in _PLUGINS)

    @property
    def fails_on(self) -> list[str]:
        """Such as `Risky` for `failOnRisky`."""
        chosen = (name for name, value in self.root.items() if value.lower() == "true")
        return [name.removeprefix("failOn") for name in chosen if name.startswith("failOn")]

    def for_one_test(self, *, bootstrap: bool, plugins: bool) -> bytes:
        root = deepcopy(self.root)
        root[:] = [child for child in root if child.tag not in _SUITE_ELEMENTS if plugins or child.tag not in _PLUGINS]
        root.attrib = {
            name: value
            for name, value in root.items()
            if not name.startswith(_SUITE_ATTRIBUTES) and (bootstrap or name != "bootstrap")
        }
        return bytes(ElementTree.tostring(root))

    def in_suites(self, paths: Iterable[str]) -> list[str]:
        """With no suite, PHPUnit's default suffix decides."""
        suites = list(self.root.iter("testsuite"))
        if not suites:
            return [path for path in paths if path.endswith("Test.php")]
        return [path for path in paths if any(self._holds(suite, path) for suite in suites)]

    def _holds(self, suite: ElementTree.Element, path: str) -> bool:
        def under(entry: ElementTree.Element) -> bool:
            return any(fnmatchcase(each, inside(self.folder, (entry.text or "").strip())) for each in upwards(path))

        folders = (each for each in suite.iter("directory") if path.endswith(each.get("suffix", "Test.php")))
        return any(map(under, [*folders, *suite.iter("file")])) and not any(map(under, suite.iter("exclude")))


def folder_of_tests(paths: Collection[str], package: str = ".") -> str | None:
    """Relative to the package."""
    folders = (each for each in TEST_FOLDERS if any(path.startswith(f"{inside(package, each)}/") for path in paths))
    return next(folders, None)


def settings_in(read: Reader, folder: str) -> Settings | None:
    """None too where they are not XML."""
    for path in (inside(folder, f"{inner}/{name}") for inner in (".", *TEST_FOLDERS) for name in NAMES):
        if (content := read(path)) is not None:
            try:
                return Settings(path, ElementTree.fromstring(content))
            except (ElementTree.ParseError, LookupError, ValueError):
                return None
    return None
