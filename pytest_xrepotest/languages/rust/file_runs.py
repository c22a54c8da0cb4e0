"""Chosen files of a repository's tests, as `cargo test` runs their crates and modules."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.file_runs import despite_other_tests, free_path, lcov_counts, summed, write_files
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with, table, table_of
from pytest_xrepotest.languages.rust import own_tests
from pytest_xrepotest.languages.rust.cargo import Cargo
from pytest_xrepotest.languages.rust.cases import without_cases
from pytest_xrepotest.languages.rust.modules import Modules
from pytest_xrepotest.languages.rust.targets import Target, manifest_folders
from pytest_xrepotest.protocols import FileRequest, FileRunner, Files, Sandbox, SuiteRun
from pytest_xrepotest.store.trees import Changes

_HOLDS_TESTS = re.compile(rb"#\[\s*[\w:]*test\w*\s*[\](]|\bmod\s+\w*tests?\s*\{")
_BUILD = "cargo test --quiet --no-run --ignore-rust-version --message-format=json-render-diagnostics"
_RULES = (
    "Write `#[test]` functions in an integration test such as `tests/reproduce.rs`, beside the package's `Cargo.toml`, "
    "and name the crate as its users do. To reach private items, give a source file's path with only a `#[cfg(test)]` "
    "module of a new name, which is then added to that file. The default features are on. Doctests are not run."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    try:
        cargo = Cargo(sandbox)
        if _declare_targets(sandbox, cargo, files, request.files):
            # It remembers the targets that it has read.
            cargo = Cargo(sandbox)
        modules = dict(_modules(sandbox, cargo, files, request.files))
    except HarnessError as error:
        if error.transient:
            raise
        # A new file can do that, such as one that has the name of another target.
        return SuiteRun({}, 1, str(error), compiled=False)
    run = partial(_build_and_run, sandbox, files, timeout, request, modules)
    return despite_other_tests(sandbox, run, partial(_without_others, files, request.files))


def _declare_targets(sandbox: Sandbox, cargo: Cargo, files: Files, chosen: Sequence[str]) -> bool:
    """Some packages, such as those from a registry, list their integration tests. No test can edit that list.

    Return whether a manifest changed.
    """
    repo, is_changed = sandbox.paths.repo, False
    for path in chosen:
        folder, name = posixpath.dirname(path), posixpath.basename(path).removesuffix(".rs")
        manifest = inside(f"{repo}/{folder}", "../Cargo.toml")
        if posixpath.basename(folder) != "tests" or posixpath.relpath(manifest, repo) not in files:
            continue
        as_module = re.compile(rb"\bmod\s+%s\s*;" % re.escape(name).encode(errors="replace"))
        is_module = any(as_module.search(files[each]) for each in files if posixpath.dirname(each) == folder)
        if is_module or any(each.root_file == f"{repo}/{path}" for each in cargo.package(manifest).targets):
            continue
        # The first build brings the layer's manifests.
        own_tests.build(sandbox, (), {})
        target = f"\n[[test]]\nname = {json.dumps(name)}\npath = {json.dumps(f'tests/{name}.rs')}\n"
        sandbox.write({manifest: (sandbox.read(manifest) or b"") + target.encode()})
        is_changed = True
    return is_changed


def _modules(
    sandbox: Sandbox, cargo: Cargo, files: Files, chosen: Sequence[str]
) -> Iterator[tuple[tuple[Target, str], str]]:
    """Each file's crate and what the names of its tests hold, with the pattern that those names match."""
    modules, repo = Modules(files.get), sandbox.paths.repo
    for path in chosen:
        if (folder := nearest_with(files, path, "Cargo.toml")) is None:
            continue
        lineage, package = modules.lineage(path), cargo.package(inside(repo, f"{folder}/Cargo.toml"))
        for target in package.holding(f"{repo}/{lineage.root}"):
            if target.root_file == f"{repo}/{lineage.root}":
                module = "".join(f"{name}::" for name in lineage.names)
                yield (target, module), re.escape(module)
            else:
                # A macro may declare the file.
                module = posixpath.basename(path.removesuffix(".rs").removesuffix("/mod")) + "::"
                yield (target, module), rf"(.*::)?{re.escape(module)}"


def _build_and_run(
    sandbox: Sandbox, files: Files, timeout: float, request: FileRequest, modules: dict[tuple[Target, str], str]
) -> SuiteRun:
    paths = sandbox.paths
    targets = dict.fromkeys(target for target, _ in modules)
    builds = [(each.package_folder, f"{_BUILD} {shlex.join(each.options)}") for each in targets]
    counting = {"RUSTC_WORKSPACE_WRAPPER": f"{paths.tools}/count-lines.sh", "LLVM_PROFILE_FILE": "/dev/null"}
    built = own_tests.build(
        sandbox, builds if request.files else own_tests.builds_of(files), counting if request.counted else {}
    )
    filters = {each.root_file: [module for target, module in modules if target == each] for each in targets}
    then = ""
    if request.counted:
        objects = [f"--object={each}" for each in built.executables]
        sources = [f"{paths.repo}/{path}" for path in request.counted]
        then = shlex.join(["sh", f"{paths.tools}/export-counts.sh", paths.out, *objects, "--sources", *sources])
    if built.programs:
        write_files(sandbox, request.shown)
    run = own_tests.run_programs(sandbox, built, timeout, filters=filters, then=then)
    if built.programs:
        write_files(sandbox, {path: files[path] for path in request.shown})
    # A filter of libtest's also matches in the middle of a name.
    roots = ((posixpath.relpath(target.root_file, paths.repo), names) for (target, _), names in modules.items())
    wanted = re.compile("|".join(f"{re.escape(root)}::{names}" for root, names in roots))
    counts = list(lcov_counts(sandbox.read(f"{paths.out}/counts") or b"", paths.repo)) if then and run.tests else []
    tests = {name: status for name, status in run.tests.items() if wanted.match(name)}
    return replace(run, tests=tests, hits=summed(counts) if counts else None)


def _without_others(files: Files, chosen: Sequence[str]) -> Changes:
    modules = Modules(files.get)
    roots = {modules.lineage(path).root for path in chosen}
    others = ((path, left) for path, left in without_cases(files).items() if path not in chosen)
    return {path: left for path, left in others if modules.lineage(path).root in roots}


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    sources = (path for path in written if path.endswith(".rs"))
    return [path for path in sources if _HOLDS_TESTS.search(files[path]) or re.search(r"(^|/)tests/[^/]+$", path)]


def _place(files: Files, code: str) -> str:
    """Among the integration tests of the outermost package that the code names, or else of the outermost one."""
    names = {
        each: table(table_of(files, each, "Cargo.toml"), "package").get("name") for each in manifest_folders(files)
    }
    packages = [folder for folder, name in names.items() if name]
    named = [
        folder for folder in packages if re.search(rf"\b{re.escape(str(names[folder]).replace('-', '_'))}::", code)
    ]
    return free_path(files, inside([*named, *packages, "."][0], "tests"), "{}.rs")


FILE_RUNNER = FileRunner(_run, _choose, _place, _RULES)
