"""A repository's own tests, as `cargo test --workspace` has them, without the doctests."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, table, table_of
from pytest_xrepotest.languages.rust import grafting, reports, syntax
from pytest_xrepotest.languages.rust.cargo import CARGO_VARIABLES, SEED_TARGET
from pytest_xrepotest.languages.rust.targets import manifest_folders, outermost
from pytest_xrepotest.languages.rust.tracing import TRACER
from pytest_xrepotest.protocols import Completed, Files, Order, OwnTests, Sandbox, Status, SuiteRequest, SuiteRun
from pytest_xrepotest.store.jsonl import json_lines

_CONFIGURATION = r"(^|/)(Cargo\.(toml|lock)$|rust-toolchain(\.toml)?$|\.cargo/|vendor/)"
_BUILD = "cargo build --quiet --tests --keep-going --ignore-rust-version --message-format=json-render-diagnostics"
_USUAL = Order()
_WORKSPACE = ("--workspace",)
_STATUSES: dict[str, Status] = {"ok": "passed", "failed": "failed", "ignored": "skipped"}


class Built(NamedTuple):
    done: Completed
    #: The root file, the test program and the manifest of each crate.
    programs: Sequence[tuple[str, str, str]]
    #: Those programs, and the ones that their tests may start.
    executables: Sequence[str]


def run_whole(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest) -> SuiteRun:
    """Projects also test with all features and with none, so each such build that works must go on working."""
    manifests = (table_of(files, folder, "Cargo.toml") for folder in manifest_folders(files))
    extremes = ["--all-features", "--no-default-features"] if any("features" in each for each in manifests) else []
    runs = [_run(sandbox, files, timeout, request.order, each) for each in (_WORKSPACE, *request.options)]
    results = [result for run in runs for result in run.tests.items()]
    output = "".join(run.output for run in runs)
    stands_for: dict[str, str | None] = {}
    for option in extremes:
        run = _run(sandbox, files, timeout, request.order, ("--workspace", option))
        repeats, build = {f"{name} with {option}": name for name in run.tests}, f"the build with {option}"
        results += [(repeat, run.tests[name]) for repeat, name in repeats.items()]
        results.append((build, "passed" if run.compiled else "failed"))
        stands_for |= {**repeats, build: None}
        output += run.output if run.status else ""
    ending = Completed(max(run.status for run in runs), output, 0, any(run.timed_out for run in runs))
    return replace(SuiteRun.of(ending, results, compiled=all(run.compiled for run in runs)), stands_for=stands_for)


def _run(
    sandbox: Sandbox, files: Files, timeout: float, order: Order = _USUAL, options: Sequence[str] = _WORKSPACE
) -> SuiteRun:
    return run_programs(sandbox, build(sandbox, builds_of(files, options), {}), timeout, order)


def builds_of(files: Files, options: Sequence[str] = _WORKSPACE) -> list[tuple[str, str]]:
    """Those of all tests."""
    return [(f"./{each}", f"{_BUILD} {shlex.join(options)}") for each in outermost(files)]


def build(sandbox: Sandbox, builds: Iterable[tuple[str, str]], more: Mapping[str, str]) -> Built:
    """Each of the `builds` is a folder, and a command of Cargo's to run there with `more` variables."""
    paths, messages = sandbox.paths, f"{sandbox.paths.stage}/messages"
    steps = [f"(cd {shlex.quote(folder)} && {command} >>{messages}) || status=$?" for folder, command in builds]
    prepare = [SEED_TARGET, f"chmod +x {shlex.quote(paths.tools)}/*.sh", f": >{messages}"]
    variables = {**CARGO_VARIABLES, "CARGO_TARGET_DIR": f"{paths.tools}/target", "CARGO_INCREMENTAL": "0", **more}
    done = sandbox.build("\n".join([*prepare, *steps, "exit ${status:-0}"]), env=variables)
    made = [each for each in map(table, json_lines(sandbox.read(messages))) if each.get("executable")]
    tests = (each for each in made if table(each, "profile").get("test"))
    programs = sorted((each["target"]["src_path"], each["executable"], each["manifest_path"]) for each in tests)
    return Built(done, [] if done.timed_out else programs, [each["executable"] for each in made])


def run_programs(
    sandbox: Sandbox,
    built: Built,
    timeout: float,
    order: Order = _USUAL,
    *,
    filters: Mapping[str, Sequence[str]] | None = None,
    then: str = "",
) -> SuiteRun:
    """`filters` are libtest's, by a crate's root file. The command `then` finds profiles in `paths.out`."""
    paths, done = sandbox.paths, built.done
    if not built.programs:
        return SuiteRun.of(done, (), compiled=done.ok)
    arguments = [paths.out, "" if order.seed is None else str(order.seed)]
    for root_file, program, manifest in built.programs:
        wanted = (filters or {}).get(root_file, ())
        arguments += [program, posixpath.dirname(manifest), " ".join(wanted) if all(wanted) else ""]
    command = shlex.join(["sh", f"{paths.tools}/run-own-tests.sh", *arguments])
    run = sandbox.run(f"{command}; status=$?\n{then}\nexit $status", timeout=timeout)
    results = [
        (f"{posixpath.relpath(root_file, paths.repo)}::{name}", _STATUSES[result])
        for number, (root_file, _, _) in enumerate(built.programs)
        for name, result in _results(sandbox, number).items()
    ]
    whole = replace(run, status=done.status or run.status, output=("" if done.ok else done.output) + run.output)
    return SuiteRun.of(whole, results, compiled=done.ok)


def _results(sandbox: Sandbox, number: int) -> dict[str, str]:
    listing, log = (reports.decoded(sandbox.read(f"{sandbox.paths.out}/{number}.{kind}")) for kind in ("list", "log"))
    return reports.results(log, re.findall(r"^(\S+): test$", listing, re.MULTILINE))


def _declared(files: Files) -> Iterator[str]:
    """The files of `[[test]]` targets, and of modules that exist only for tests."""
    for folder in folders_with(files, "Cargo.toml"):
        # A build script runs as the builder, who can rewrite the tests.
        yield inside(folder, str(table(table_of(files, folder, "Cargo.toml"), "package").get("build", "build.rs")))
        targets: Any = table_of(files, folder, "Cargo.toml").get("test")
        named = (table(each).get("path") for each in targets) if isinstance(targets, list) else ()
        yield from (inside(folder, path) for path in named if isinstance(path, str))
    for path, source in files.items():
        if path.endswith(".rs") and b"cfg" in source and b"test" in source:
            is_top = posixpath.basename(path) in ("lib.rs", "main.rs", "mod.rs")
            folder = (posixpath.dirname(path) or ".") if is_top else path.removesuffix(".rs")
            for module in grafting.test_modules_elsewhere(source):
                yield from (inside(folder, module), inside(folder, f"{module}.rs"))


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    """They follow the file's last test, where they see the same macros, and leave each line its number."""
    tests = list(filter(syntax.is_test, syntax.items(syntax.parse(source)))) if b"test" in source else []
    code = Path(__file__).with_name("canaries.rs.in").read_text().replace("\n", " ")
    return (tests[-1].end_byte, code) if tests else None


OWN_TESTS = OwnTests(_run, _CONFIGURATION, declared=_declared, graft=grafting.graft, canaries=_canaries, tracer=TRACER)
