"""Runs a suite on one program after another, in a container that looks the same for each."""

import hmac
import re
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from pytest_xrepotest.benchmarks.base import JudgingContext
from pytest_xrepotest.benchmarks.feedback import ends_of
from pytest_xrepotest.benchmarks.suite.junit import BadReport, cases_in
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.errors import BadArchive, HarnessError
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.protocols import Completed, Files, Sandbox
from pytest_xrepotest.records import Task, printable
from pytest_xrepotest.sandbox.limits import MIB, READ_BYTES
from pytest_xrepotest.store.archives import pack_files, pack_folder
from pytest_xrepotest.store.trees import Executable, below, is_file, without

DRIVERS = Path(__file__).with_name("drivers")
RUN_SCRIPT = "eval/run.sh"
TIMED_OUT = "run_tests_timeout"
#: Suites that run one by one, by name. A suite that has no branches is one branch with an empty name.
Branches = Mapping[str, Files]
_FAILURES_SHOWN = 20
_KEY_BYTES = 32


class Run(BaseModel):
    """One suite on one program."""

    #: Each test's status. A test's name starts with its branch's name and a slash.
    statuses: dict[str, str] = {}
    #: TestSuiteBench's code and our words, for each branch that left no report.
    errors: dict[str, tuple[str, str]] = {}
    invoked: bool = False
    #: The guarded branches whose report passes a test that pytest did not.
    forged: list[str] = []
    log: str = ""

    @property
    def error(self) -> tuple[str, str] | None:
        return next(iter(self.errors.values()), None)


def branches_of(tree: Files) -> Branches:
    """Split a suite into its branches, and remove any program or report that came with them."""
    folders = (found[1] for path in sorted(tree) if (found := re.fullmatch(f"([^/]+)/{RUN_SCRIPT}", path)))
    branches = {"": tree} if RUN_SCRIPT in tree else {folder: below(tree, folder) for folder in folders}
    if not branches or not all(is_file(each[RUN_SCRIPT]) for each in branches.values()):
        raise BadArchive(f"it has no file {RUN_SCRIPT}")
    return {
        name: {**without(files, "executable", "results.xml", "eval/results.xml"), RUN_SCRIPT: _script(files)}
        for name, files in branches.items()
    }


def _script(files: Files) -> Executable:
    """pytest-timeout's method `thread` would end pytest before it writes a report, so `signal` replaces it."""
    return Executable(files[RUN_SCRIPT].replace(b"--timeout-method=thread", b"--timeout-method=signal"))


def install(sandbox: Sandbox, program: bytes, largest: int | None) -> None:
    """Put the program in the workspace. Given the size of the `largest` mutant, hide which program it is.

    The file then has a random size above that one, and cannot be read unless it is a script.
    """
    is_binary = program.startswith(b"\x7fELF")
    if largest is not None:
        size = (max(largest, len(program)) // MIB + 1) * MIB + secrets.randbelow(MIB // 4)
        program = program.ljust(size, b"\0" if is_binary else b"\n")
    sandbox.lock_program(f"{sandbox.paths.repo}/executable", program, readable=largest is None or not is_binary)


@contextmanager
def empty_workspace(context: JudgingContext, task: Task | Repository, language: str) -> Iterator[Sandbox]:
    """A sandbox that has our drivers, and whose workspace no longer holds the specification."""
    with context.environments.bare(context.language_for(language), task) as sandbox:
        sandbox.unpack(pack_folder(DRIVERS), sandbox.paths.tools)
        if not (done := sandbox.build("find . -mindepth 1 -delete")).ok:
            raise HarnessError(f"the workspace cannot be emptied: {done.output.strip()}")
        yield sandbox


class SuiteRunner:
    """Runs one suite on one program at a time. All that a run made is removed before the next.

    The `guarded` branches must use pytest. The program can neither read their tests nor change their results.
    """

    def __init__(self, sandbox: Sandbox, branches: Branches, timeout: float, guarded: Collection[str] = ()) -> None:
        self._sandbox, self._branches, self._timeout = sandbox, branches, timeout
        stage = sandbox.paths.stage
        self._archives = {name: f"{stage}/{number}.tar" for number, name in enumerate(branches) if name not in guarded}
        sandbox.write({path: pack_files(branches[name]) for name, path in self._archives.items()})

    def run(self, program: bytes, largest: int | None = None) -> Run:
        run = Run()
        for branch in self._branches:
            install(self._sandbox, program, largest)
            self._run_branch(branch, run)
        return run.model_copy(update={"log": printable(ends_of(run.log.strip(), 12_000))})

    def _run_branch(self, branch: str, run: Run) -> None:
        sandbox, paths = self._sandbox, self._sandbox.paths
        prefix = f"{printable(branch)}/" if branch else ""
        if branch in self._archives:
            done, report = self._start(self._archives[branch], {})
        else:
            done, report = self._start_guarded(branch, run)
        error = None
        if done.timed_out:
            error = TIMED_OUT, f"the suite ran for over {self._timeout:g} s"
        elif report is None and sandbox.read(f"{paths.out}/too-large") is not None:
            error = "results_too_large", f"eval/results.xml is over {READ_BYTES // MIB} MiB"
        elif report is None:
            error = "run_tests_failed_no_results", "the suite left no eval/results.xml"
        else:
            try:
                cases = {prefix + name: case for name, case in cases_in(report).items()}
                run.statuses |= {name: case.status for name, case in cases.items()}
                failed = [(name, case) for name, case in cases.items() if case.status not in ("passed", "skipped")]
                run.log += "".join(
                    f"{name}: {case.message or case.status}\n" for name, case in failed[:_FAILURES_SHOWN]
                )
                run.log += "" if cases else done.output
            except BadReport as fault:
                error = "results_parse_failed", printable(f"eval/results.xml {fault}")
        if error:
            run.errors[prefix.removesuffix("/")] = error
            run.log += f"{done.output}\n"
        run.invoked |= sandbox.read(f"{paths.out}/invoked") is not None

    def _start(self, archive: str, env: Mapping[str, str]) -> tuple[Completed, bytes | None]:
        paths = self._sandbox.paths
        command = f"sh {paths.tools}/run-suite.sh {archive} {paths.out} {READ_BYTES}"
        return self._sandbox.run(command, timeout=self._timeout, env=env), self._sandbox.read(
            f"{paths.out}/results.xml"
        )

    def _start_guarded(self, branch: str, run: Run) -> tuple[Completed, bytes | None]:
        """The run removes the archive and the key from their folder before the program starts."""
        sandbox, key = self._sandbox, secrets.token_bytes(_KEY_BYTES)
        folder, signed_at = f"{sandbox.paths.repo}/.xrepotest", f"{sandbox.paths.out}/signed"
        sandbox.unpack(pack_files({"tests.tar": pack_files(self._branches[branch]), "key": key}), folder)
        require_success(sandbox.build(f"chmod 777 {folder}"), "the reference tests cannot be handed over")
        variables = {"XREPOTEST_KEY": f"{folder}/key", "XREPOTEST_SIGNED": signed_at}
        done, claimed = self._start(f"{folder}/tests.tar", variables)
        signed = sandbox.read(signed_at) or b""
        signature, report = signed[:_KEY_BYTES], signed[_KEY_BYTES:]
        believed = report if signature == hmac.digest(key, report, "sha256") else None
        if claimed != believed and _passing(claimed) - _passing(believed):
            run.forged.append(branch)
        return done, believed


def _passing(report: bytes | None) -> set[str]:
    with suppress(BadReport):
        return {name for name, case in cases_in(report or b"").items() if case.status == "passed"}
    return set()


@contextmanager
def open_runner(
    context: JudgingContext, task: Task | Repository, branches: Branches, timeout: float, guarded: Collection[str] = ()
) -> Iterator[SuiteRunner]:
    with empty_workspace(context, task, Other.name) as sandbox:
        yield SuiteRunner(sandbox, branches, timeout, guarded)
