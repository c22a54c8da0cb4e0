"""Finds what PHP offers in a sandbox, and makes each Composer package of the repository ready for tests."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import inside, table_of
from pytest_xrepotest.languages.kit.preparing import build_once
from pytest_xrepotest.languages.kit.reports import Report, require_success
from pytest_xrepotest.languages.php.installing import extensions_in
from pytest_xrepotest.languages.php.settings import TEST_FOLDERS, Settings, settings_in
from pytest_xrepotest.languages.php.suite import files_for_tests, is_test_file
from pytest_xrepotest.protocols import Completed, Driven, Driver, Sandbox, Tally, Trial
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
#: The output of the canary: see drivers/src/Runner.php.
_HIDDEN = re.compile(r"\0hidden\0.*\0hidden\0", re.DOTALL)
_SET_UP_SECONDS = 120
_WARM_UP_TALLY = Tally(passed=4, failed=1)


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
    #: The files that are loaded with the autoloader.
    autoloaded: frozenset[str] = frozenset()
    #: Whether PHPUnit loads code of the project as it runs: a bootstrap file, a plugin, or one of its own parts.
    runs_own_code: bool = False
    #: Whether loading the project leaves a file, a stream or a process, which the next trial would not find.
    leaves_traces: bool = False
    #: The files of the classes that PHPUnit needs, which a fork server can hold.
    framework: dict[str, str] = field(default_factory=dict)
    #: The file that lists them for the server. None where every run starts cold.
    served: str | None = None


class Packages:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._tools = sandbox.paths.tools
        self._by_folder: dict[PurePosixPath, Package] = {}
        self._by_root: dict[PurePosixPath, Package] = {}
        self._made_autoloaders: set[str] = set()
        survey = f'php {shlex.quote(f"{self._tools}/survey.php")} "$(command -v phpunit)"'
        surveyed = build_once(sandbox, survey, self._tools, ["ini/extensions.ini", "toolchain.json"])
        require_success(surveyed, "PHP does not run")
        self.toolchain = Toolchain(**json.loads(sandbox.read(f"{self._tools}/toolchain.json") or b""))

    def of(self, path: str) -> Package:
        """The package of the nearest composer.json above a file, or else the whole repository."""
        folder = PurePosixPath(path).parent
        if folder not in self._by_folder:
            root = next((each for each in (folder, *folder.parents) if self._has(each / "composer.json")), None)
            key = root or PurePosixPath()
            if key not in self._by_root:
                self._by_root[key] = self._with_server(self._prepare(key, has_composer=root is not None))
            self._by_folder[folder] = self._by_root[key]
        return self._by_folder[folder]

    def drive(
        self,
        package: Package,
        job: dict[str, object],
        timeout: float,
        source: bytes | None = None,
        trials: Sequence[Trial] = (),
        *,
        covers: bool = False,
    ) -> Driven:
        """Have the class that the job names as its `kind` do it, as the untrusted user.

        No trial `covers`, or a test could assert which lines run, and so kill mutants without checking a result.
        """
        vendored = "/vendor/" in str(job.get("focal", "")).removeprefix(self._sandbox.paths.repo)
        env = self._env(package, covers=covers) | {
            "XREPOTEST_NOT_COVERED": "" if vendored else f"~^\\Q{self._sandbox.paths.repo}\\E/(.*/)?vendor/~",
            "XREPOTEST_PACKAGE": package.root,
            "XREPOTEST_SERVED": package.served or "",
        }
        command = shlex.join(["php", "-r", "require $argv[1];", f"{self._tools}/run.php"])
        driver = Driver(f"exec {command}", package.root, env, serves=package.served is not None)
        request = json.dumps({**package.job, **job})
        driven = self._sandbox.drive(driver, request, timeout=timeout, source=source, trials=trials)
        return replace(driven, run=replace(driven.run, output=_HIDDEN.sub("", driven.run.output)))

    def trace(self, package: Package, report: str, arguments: Sequence[str], timeout: float) -> Completed:
        """Run PHPUnit with these arguments, and have the lines that each test ran written to `report`."""
        job = {**package.job, "report": report, "coverage": self.toolchain.coverage}
        env = self._env(package, covers=True) | {"XREPOTEST_JOB": json.dumps(job)}
        command = shlex.join(["php", f"{self._tools}/trace.php", *arguments])
        return self._sandbox.run(f"exec {command}", timeout=timeout, cwd=package.root, env=env)

    def _env(self, package: Package, *, covers: bool) -> dict[str, str]:
        uses_xdebug = self.toolchain.coverage == "xdebug" and (covers or "xdebug" in package.extensions)
        return {
            # An empty entry stands for PHP's own folder.
            "PHP_INI_SCAN_DIR": f"{self.toolchain.ini_folders}:{self._tools}/ini",
            "XDEBUG_MODE": "coverage" if uses_xdebug else "off",
            "XREPOTEST_COVERS": str(int(covers)),
            "XREPOTEST_COVERED": self._sandbox.paths.repo,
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
            "onDisk": any(self._has(each / f"vendor/{name}/composer.json") for each in vendors for name in _WRAP_FILES),
        }
        manifests = {each: self._manifest(each) for each in vendors}
        extensions = frozenset(extensions_in(manifests[folder], "require", "require-dev"))
        package = Package(root, has_composer, f"{root}/{self._test_folder(root)}/XRepoTestAnswer.php", extensions, job)
        package = self._warmed_up(package)
        for_tests = {path for each, manifest in manifests.items() for path in files_for_tests(manifest, str(each))}
        helpers = self._sources(path for path in sorted(package.autoloaded) if path in for_tests or is_test_file(path))
        package = replace(package, helpers=helpers)
        settings = next(filter(None, (settings_in(self._read, str(each)) for each in reversed(vendors))), None)
        return self._under(settings, package) if settings else package

    def _test_folder(self, root: str) -> str:
        find = f"for tests in {' '.join(TEST_FOLDERS)} tests; do [ ! -d $tests ] || break; done"
        found = self._sandbox.build(f"{find}; {{ [ -d $tests ] || mkdir -m 1777 $tests; }} && echo $tests", cwd=root)
        return require_success(found, f"{root} has no place for a test").output.split()[-1]

    def _warmed_up(self, package: Package) -> Package:
        """A test of our own shows that PHPUnit works here, and what it loads."""
        reported = self._set_up(package, "WarmUpTest.php", _WARM_UP_TALLY)
        if reported.tally != _WARM_UP_TALLY:
            output = reported.run.output.strip()[-2000:]
            raise HarnessError(f"PHPUnit cannot run a test of our own in {package.root}: {output}")
        return replace(_as_seen(package, reported), autoloaded=frozenset(reported.strings("autoloaded")))

    def _set_up(self, package: Package, test: str, expected: Tally) -> Report:
        job = {"kind": "SetUp", "test": f"{self._tools}/src/{test}", "obeysStatus": False}
        name = digest(package.root, package.job, job, self._settings_of(package))
        if kept := self._sandbox.recall(name):
            status, records = json.loads(kept)
            return Report(Completed(status, "", 0.0, timed_out=False), records)
        # It stands for the clean runs, so PHP must be set up as for those.
        reported = Report.of(self.drive(package, job, _SET_UP_SECONDS, covers=True))
        if reported.tally == expected and not reported.run.timed_out:
            self._sandbox.remember(name, lambda: json.dumps([reported.run.status, reported.records]).encode())
        return reported

    def _settings_of(self, package: Package) -> str:
        path = package.job.get("settings")
        return (self._sandbox.read(str(path)) or b"").hex() if path else ""

    def _with_server(self, package: Package) -> Package:
        # A tool that rewrites code as PHP loads it may rewrite PHPUnit's too.
        if not self.toolchain.forks or package.job["onDisk"]:
            return package
        name = f"served-{digest(package.root)[:12]}.json"
        served = {"framework": package.job["framework"], "classes": package.framework}
        self._sandbox.unpack(pack_files({name: json.dumps(served).encode()}), self._tools)
        return replace(package, served=f"{self._tools}/{name}")

    def _under(self, settings: Settings, package: Package) -> Package:
        """Tries the settings on a test of our own. Published packages often leave their bootstrap file out."""
        bootstrap = settings.bootstrap
        is_missing = bootstrap is not None and self._read(bootstrap) is None
        bootstraps = bootstrap is not None and not is_missing and not bootstrap.endswith("vendor/autoload.php")
        path = inside(settings.folder, _SETTINGS_FILE)
        # A listener or an extension may come from a package that could not be installed.
        for plugins in dict.fromkeys([settings.has_plugins, False]):
            content = settings.for_one_test(bootstrap=bootstraps, plugins=plugins)
            self._sandbox.unpack(pack_files({path: content}), self._sandbox.paths.repo)
            job = {**package.job, "settings": self._path(PurePosixPath(path)), "failsOn": settings.fails_on}
            reported = self._set_up(replace(package, job=job), "ControlTest.php", Tally(passed=1))
            run = reported.run
            if run.timed_out or reported.tally != Tally(passed=1):
                continue
            if plugins and not run.ok:
                continue
            helpers = self._sources(each for each in reported.strings("files") if each not in package.autoloaded)
            seen = _as_seen(replace(package, job={**job, "obeysStatus": run.ok}), reported)
            return replace(
                seen,
                runs_own_code=seen.runs_own_code or bootstraps or plugins,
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


def _as_seen(package: Package, set_up: Report) -> Package:
    """With what one more run of `SetUp` has shown."""
    unfit = set(set_up.strings("unfit"))
    framework = {
        name: path for found in (package.framework, *set_up.values("framework")) for name, path in found.items()
    }
    on_disk = package.job["onDisk"] or set_up.has("wrapsFiles")
    return replace(
        package,
        job={**package.job, "onDisk": on_disk, "hasCanary": set_up.has("canary")},
        runs_own_code=package.runs_own_code or set_up.strings("files") != set_up.strings("autoloaded"),
        leaves_traces=package.leaves_traces or set_up.has("leavesTraces"),
        framework={name: path for name, path in framework.items() if name not in unfit},
    )


def make_autoloader(sandbox: Sandbox, root: str, *, has_composer: bool) -> Completed:
    # Published packages often leave out the folders that autoload-dev names.
    dump = f"{_DUMP_AUTOLOAD} --dev || {_DUMP_AUTOLOAD} --no-dev"
    command = dump if has_composer else "mkdir -p vendor && echo '<?php' >vendor/autoload.php"
    made = ["vendor", "(", "-path", "vendor/autoload.php", "-o", "-path", "vendor/composer/*", ")"]
    return build_once(sandbox, command, root, made, cwd=root, env={**_COMPOSER_SETTINGS, "XDEBUG_MODE": "off"})
