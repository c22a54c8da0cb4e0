"""Finds what PHP offers in a sandbox, and makes each Composer package of the repository ready for tests."""

import json
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Completed, Sandbox
from pytest_xrepotest.store.digests import digest

_DUMP_AUTOLOAD = "composer dump-autoload --no-interaction --no-plugins --no-scripts --ignore-platform-reqs"
_COMPOSER_SETTINGS = {
    "COMPOSER_DISABLE_NETWORK": "1",
    "COMPOSER_ROOT_VERSION": "1.0.0",
    "COMPOSER_VENDOR_DIR": "vendor",
}


@dataclass(frozen=True)
class Toolchain:
    #: As PHP_VERSION_ID gives it.
    version: int
    #: "pcov", "xdebug" or None.
    coverage: str | None
    forks: bool
    #: The file that loads the system's PHPUnit.
    framework: str | None
    #: The machine's own PHP_INI_SCAN_DIR.
    ini_folders: str


@dataclass(frozen=True)
class Package:
    root: str
    has_composer: bool
    #: What every job in it tells the drivers: see drivers/src/Job.php.
    job: dict[str, object]

    @property
    def test_path(self) -> str:
        return f"{self.root}/tests/XRepoTestAnswer.php"


class Packages:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._tools = sandbox.paths.tools
        self._by_folder: dict[PurePosixPath, Package] = {}
        self._by_root: dict[PurePosixPath, Package] = {}
        self._made_autoloaders: set[str] = set()
        survey = sandbox.build(f'php {shlex.quote(f"{self._tools}/survey.php")} "$(command -v phpunit)"')
        _demand(survey, "PHP does not run")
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
            "XDEBUG_MODE": "coverage" if job.get("coverage") == "xdebug" else "off",
            "XREPOTEST_FOCAL": str(job.get("focal", job["test"])),
            "XREPOTEST_JOB": json.dumps(job),
            "XREPOTEST_OPCACHE": opcache,
        }

    def _prepare(self, folder: PurePosixPath, *, has_composer: bool) -> Package:
        root = self._path(folder)
        vendors = [folder]
        if not self._has(folder / "vendor/autoload.php"):
            # A package inside a monorepo finds its dependencies in the outer project.
            vendors[:0] = [outer for outer in folder.parents if self._is_installed(outer)][:1]
            for each in vendors:
                if not self._has(each / "vendor/autoload.php"):
                    made = make_autoloader(self._sandbox, self._path(each), has_composer=has_composer)
                    _demand(made, f"Composer cannot make the autoloader of {self._path(each)}")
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
        }
        self._warm_up(root, job)
        return Package(root, has_composer, job)

    def _warm_up(self, root: str, job: dict[str, object]) -> None:
        cache = f"{self._tools}/opcache"
        warm = shlex.join(["php", "-d", "opcache.file_update_protection=0", f"{self._tools}/warm.php"])
        # OPcache makes files that only their owner can read.
        command = (
            f"{{ [ -d tests ] || mkdir -m 1777 tests; }} && mkdir -p {shlex.quote(cache)} && {warm}"
            f" && chmod -R a+rX {shlex.quote(cache)} && test -s {shlex.quote(str(job['warmed']))}"
        )
        env = self._env({**job, "coverage": self.toolchain.coverage}, cache)
        _demand(self._sandbox.build(command, cwd=root, env=env), f"PHPUnit cannot run a test of our own in {root}")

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


def _demand(done: Completed, problem: str) -> None:
    if not done.ok:
        raise HarnessError(f"{problem}: {done.output.strip()[-2000:]}")
