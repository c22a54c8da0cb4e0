"""Finds what PHP offers in a sandbox, and makes each Composer package of the repository ready for tests."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import inside, table_of
from pytest_xrepotest.languages.kit.reports import Report, report_path, require_success
from pytest_xrepotest.languages.php.installing import extensions_in
from pytest_xrepotest.languages.php.settings import TEST_FOLDERS, Settings, settings_in
from pytest_xrepotest.languages.php.suite import files_for_tests, is_test_file
from pytest_xrepotest.protocols import Completed, Sandbox, Tally
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.digests import digest

_DUMP_AUTOLOAD = "composer dump-autoload --no-interaction --no-plugins --no-scripts --ignore-platform-reqs"
_COMPOSER_SETTINGS = {
    "COMPOSER_DISABLE_NETWORK": "1",
    "COMPOSER_ROOT_VERSION": "1.0.0",
    "COMPOSER_VENDOR_DIR": "vendor",
}
_SETTINGS_FILE = ".xrepotest-phpunit.xml"
#: Left by setup/install.php.
_FAILURE_LOG = ".xrepotest-install.log"
#: They rewrite code as PHP loads it, through a wrapper that ours would displace.
_WRAP_FILES = ("dg/bypass-finals", "antecedent/patchwork", "php-vcr/php-vcr", "goaop/framework")
_SET_UP_SECONDS = 120


@dataclass(frozen=True)
class Toolchain:
    #: As PHP_VERSION_ID gives it.
    version: int
    #: "pcov", "xdebug" or None.
    coverage: str | None
    #: The extensions that are loaded, in lower case.
    extensions: list[str]
    forks: bool
    #: The file that loads the system's PHPUnit.
    framework: str | None
    #: The machine's own PHP_INI_SCAN_DIR.
    ini_folders: str


@dataclass(frozen=True)
class Package:
    root: str
    has_composer: bool
    #: Where a new test goes.
    test_path: str
    #: The extensions that its composer.json requires.
    extensions: frozenset[str]
    #: What every job in it tells the drivers: see drivers/src/Job.php.
    job: dict[str, object]
    #: The project's own phpunit.xml, if PHPUnit can use it as it is. Paths from here on are relative to the repository.
    own_settings: str | None = None
    #: The test support that is loaded before any test.
    helpers: dict[str, bytes] = field(default_factory=dict)


class Packages:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._tools = sandbox.paths.tools
        self._by_folder: dict[PurePosixPath, Package] = {}
        self._by_root: dict[PurePosixPath, Package] = {}
        self._made_autoloaders: set[str] = set()
        survey = sandbox.build(f'php {shlex.quote(f"{self._tools}/survey.php")} "$(command -v phpunit)"')
        require_success(survey, "PHP does not run")
        self.toolchain = Toolchain(**json.loads(survey.output.rpartition("\n")[2]))

    def of(self, path: str) -> Package:
        """The package of the nearest composer.json above a file, or else the whole repository."""
        folder = PurePosixPath(path).parent
        if folder not in self._by_folder:
            root = next((each for each in (folder, *folder.parents) if self._has(each / "composer.json")), None)
            key = root or PurePosixPath()
            if key not in self._by_root:
                self._by_root[key] = self._prepare(key, has_composer=root is not None)
            self._by_folder[folder] = self._by_root[key]
        return self._by_folder[folder]

    def run(self, driver: str, package: Package, job: dict[str, object], timeout: float, tail: str = "") -> Completed:
        """Run a driver as the untrusted user. `tail` ends its command line."""
        out = self._sandbox.paths.out
        # OPcache insists on a folder that it can write to, so it gets one with links to the real cache.
        link = f"ln -s {shlex.quote(self._tools)}/opcache/* {shlex.quote(out)} 2>/dev/null"
        command = f"{link}; exec php {shlex.quote(f'{self._tools}/{driver}')} {tail}"
        return self._sandbox.run(command, timeout=timeout, cwd=package.root, env=self._env({**package.job, **job}, out))

    def _env(self, job: dict[str, object], opcache: str) -> dict[str, str]:
        return {
            # An empty entry stands for PHP's own folder.
            "PHP_INI_SCAN_DIR": f"{self.toolchain.ini_folders}:{self._tools}/ini",
            "XDEBUG_MODE": "coverage" if "xdebug" in (job.get("coverage"), job.get("testsNeed")) else "off",
            "XREPOTEST_FOCAL": str(job.get("focal", job["test"])),
            "XREPOTEST_JOB": json.dumps(job),
            "XREPOTEST_OPCACHE": opcache,
        }

    def _prepare(self, folder: PurePosixPath, *, has_composer: bool) -> Package:
        root = self._path(folder)
        if log := self._read(f"{folder}/{_FAILURE_LOG}"):
            raise HarnessError(f"the packages of {root} cannot be installed: {log.decode(errors='replace')[-2000:]}")
        # A package inside a monorepo finds its dependencies and its test set-up in the outer project.
        outer = [] if self._is_installed(folder) else [each for each in folder.parents if self._provides(each)][:1]
        vendors = [*outer, folder]
        for each in vendors:
            if not self._has(each / "vendor/autoload.php"):
                made = make_autoloader(self._sandbox, self._path(each), has_composer=has_composer)
                require_success(made, f"Composer cannot make the autoloader of {self._path(each)}")
                self._made_autoloaders.add(self._path(each / "vendor/autoload.php"))
        brings_phpunit = any(self._has(each / "vendor/phpunit/phpunit/composer.json") for each in vendors)
        if not brings_phpunit and self.toolchain.framework is None:
            raise HarnessError(f"there is no PHPUnit in {root}/vendor, and none on the PATH")
        job: dict[str, object] = {
            "repository": self._sandbox.paths.repo,
            "framework": None if brings_phpunit else self.toolchain.framework,
            "autoloaders": [self._path(each / "vendor/autoload.php") for each in vendors],
            "warmed": f"{self._tools}/warmed-{digest(root)[:12]}",
            "test": f"{self._tools}/src/WarmUpTest.php",
            "onDisk": any(self._has(each / f"vendor/{name}/composer.json") for each in vendors for name in _WRAP_FILES),
        }
        manifests = {each: self._manifest(each) for each in vendors}
        extensions = frozenset(extensions_in(manifests[folder], "require", "require-dev"))
        if "xdebug" in extensions:
            job["testsNeed"] = self.toolchain.coverage
        tests = self._warm_up(root, job)
        loaded = json.loads(self._sandbox.read(str(job["warmed"])) or b"[]")
        for_tests = {path for each, manifest in manifests.items() for path in files_for_tests(manifest, str(each))}
        helpers = self._sources(path for path in loaded if path in for_tests or is_test_file(path))
        package = Package(root, has_composer, f"{root}/{tests}/XRepoTestAnswer.php", extensions, job, helpers=helpers)
        settings = next(filter(None, (settings_in(self._read, str(each)) for each in reversed(vendors))), None)
        return self._under(settings, package, loaded) if settings else package

    def _warm_up(self, root: str, job: dict[str, object]) -> str:
        """Returns the name of the package's test folder."""
        cache = f"{self._tools}/opcache"
        warm = shlex.join(["php", "-d", "opcache.file_update_protection=0", f"{self._tools}/warm.php"])
        find_tests = f"for tests in {' '.join(TEST_FOLDERS)} tests; do [ ! -d $tests ] || break; done"
        # OPcache makes files that only their owner can read.
        command = (
            f"{find_tests}; {{ [ -d $tests ] || mkdir -m 1777 $tests; }} && mkdir -p {shlex.quote(cache)} && {warm}"
            f" && chmod -R a+rX {shlex.quote(cache)} && test -s {shlex.quote(str(job['warmed']))}"
            " && echo && echo $tests"
        )
        warmed = self._sandbox.build(
            command, cwd=root, env=self._env({**job, "coverage": self.toolchain.coverage}, cache)
        )
        require_success(warmed, f"PHPUnit cannot run a test of our own in {root}")
        return warmed.output.split()[-1]

    def _under(self, settings: Settings, package: Package, autoloaded: list[str]) -> Package:
        """Tries the settings on a test of our own. Published packages often leave their bootstrap file out."""
        bootstrap = settings.bootstrap
        is_missing = bootstrap is not None and self._read(bootstrap) is None
        bootstraps = bootstrap is not None and not is_missing and not bootstrap.endswith("vendor/autoload.php")
        path, report = inside(settings.folder, _SETTINGS_FILE), report_path(self._sandbox)
        # A listener or an extension may come from a package that could not be installed.
        for plugins in dict.fromkeys([settings.has_plugins, False]):
            content = settings.for_one_test(bootstrap=bootstraps, plugins=plugins)
            self._sandbox.unpack(pack_files({path: content}), self._sandbox.paths.repo)
            job = {
                **package.job,
                "settings": self._path(PurePosixPath(path)),
                "bootstraps": bootstraps or plugins,
                "failsOn": settings.fails_on,
            }
            trial = {**job, "test": f"{self._tools}/src/ControlTest.php", "report": report, "obeysStatus": False}
            run = self.run("set-up.php", package, trial, _SET_UP_SECONDS)
            reported = Report.read(self._sandbox, run)
            if run.timed_out or reported.tally != Tally(passed=1):
                continue
            if plugins and not run.ok:
                continue
            helpers = self._sources(each for each in reported.strings("files") if each not in autoloaded)
            return replace(
                package,
                job={**job, "obeysStatus": run.ok, "onDisk": job["onDisk"] or reported.has("wrapsFiles")},
                own_settings=settings.path if plugins == settings.has_plugins and not is_missing else path,
                helpers=package.helpers | helpers,
            )
        raise HarnessError(f"no test passes under {settings.path} and its bootstrap file: {run.output.strip()[-2000:]}")

    def _provides(self, folder: PurePosixPath) -> bool:
        has_set_up = self._has(folder / "composer.json") and settings_in(self._read, str(folder)) is not None
        return has_set_up or self._is_installed(folder)

    def _manifest(self, folder: PurePosixPath) -> dict[str, Any]:
        return table_of(self._sources([inside(str(folder), "composer.json")]), str(folder), "composer.json")

    def _sources(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: content for path in paths if (content := self._read(path)) is not None}

    def _read(self, path: str) -> bytes | None:
        return self._sandbox.read(self._path(PurePosixPath(path)))

    def _is_installed(self, folder: PurePosixPath) -> bool:
        autoloader = folder / "vendor/autoload.php"
        is_its_own = self._path(autoloader) not in self._made_autoloaders and self._has(autoloader)
        return is_its_own or self._has(folder / "vendor/composer/installed.json")

    def _has(self, path: PurePosixPath) -> bool:
        return self._sandbox.read(self._path(path)) is not None

    def _path(self, path: PurePosixPath) -> str:
        return str(self._sandbox.paths.repo / path)


def make_autoloader(sandbox: Sandbox, root: str, *, has_composer: bool) -> Completed:
    # Published packages often leave out the folders that autoload-dev names.
    dump = f"{_DUMP_AUTOLOAD} --dev || {_DUMP_AUTOLOAD} --no-dev"
    command = dump if has_composer else "mkdir -p vendor && echo '<?php' >vendor/autoload.php"
    return sandbox.build(command, cwd=root, env={**_COMPOSER_SETTINGS, "XDEBUG_MODE": "off"})
