"""Finds the target and the features with which a focal function is compiled."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, spliced, text
from pytest_xrepotest.languages.rust import driving, placement, syntax, toolchain
from pytest_xrepotest.languages.rust.cargo import Cargo, Invocation
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.languages.rust.modules import Modules
from pytest_xrepotest.languages.rust.placement import Placed
from pytest_xrepotest.languages.rust.targets import Target
from pytest_xrepotest.protocols import Focal, Sandbox
from pytest_xrepotest.store.digests import digest

_MARK = "xrepotest reached the focal function"
_FEATURE = re.compile(r'feature\s*=\s*"([^"]+)"')
_LISTING_SECONDS = 120


class Crates:
    def __init__(self, sandbox: Sandbox, cargo: Cargo, compiler: Compiler) -> None:
        self._sandbox = sandbox
        self._cargo = cargo
        self._compiler = compiler
        self._toolchains: dict[str, toolchain.Toolchain] = {}
        self._narrow: dict[tuple[str, ...], Crate] = {}
        self._wide: dict[tuple[str, ...], Crate | None] = {}
        self._typed: dict[Target, bool] = {}
        self._baselines: dict[tuple[Target, Target | None], Crate | str] = {}

    def of(self, focal: Focal) -> Crate:
        """The function's crate, with the default features and those that the function needs."""
        if (key := _conditions(focal)) not in self._narrow:
            self._narrow[key] = self._find(focal)
        return self._narrow[key]

    def for_test(self, focal: Focal) -> Iterator[Crate]:
        """The builds to try a test in, until one has it: the function's own, then one with more features."""
        yield from self._with_hosts(focal, self.of(focal))
        if wide := self._widened(focal):
            yield from self._with_hosts(focal, wide)

    def _find(self, focal: Focal) -> Crate:
        file = self._path(focal.path)
        declarations = (
            mark for each in self._modules().lineage(focal.path).modules for mark in syntax.attributes(each)
        )
        mentioned = _FEATURE.findall("".join((*declarations, *_conditions(focal))))
        complaint, tried = "", set()
        for target in self._cargo.package(file).choices(file, mentioned, partial(self._type_checks, focal)):
            if target not in tried:
                tried.add(target)
                found = self._compiling(focal, target)
                found = found if isinstance(found, str) else self._with_baseline(focal, found)
                if isinstance(found, Crate):
                    return found
                complaint = complaint or found
        why = complaint.strip()[:4000] or "no target compiles it, with any feature"
        raise HarnessError(f"cannot build {focal.function.name} in {focal.path}, even without a test:\n{why}")

    def _widened(self, focal: Focal) -> Crate | None:
        def builds(target: Target) -> bool:
            return isinstance(self._compiling(focal, target), Crate) and self._type_checks(focal, target)

        if (key := _conditions(focal)) not in self._wide:
            narrow = self.of(focal)
            target = self._cargo.package(narrow.file).widest(narrow.target, builds)
            found = self._compiling(focal, target) if target != narrow.target else ""
            found = found if isinstance(found, str) else self._with_baseline(focal, found)
            self._wide[key] = found if isinstance(found, Crate) else None
        return self._wide[key]

    def _with_hosts(self, focal: Focal, crate: Crate) -> Iterator[Crate]:
        """A repository's own test may belong to another target, or to another package."""
        if focal.test_file in (None, focal.path):
            yield crate
            return
        root = self._path(self._modules().lineage(focal.test_file or "").root)
        package = self._cargo.package(root)
        for target in package.holding(root):
            if target.root_file == crate.target.root_file:
                yield crate
            elif package.folder == crate.target.package_folder:
                yield from self._hosted(focal, crate, target.with_features_of(crate.target))
            else:
                yield from self._hosted(focal, crate, target)
                wide = package.widest(target, lambda each: any(self._hosted(focal, crate, each)))
                yield from self._hosted(focal, crate, wide) if wide != target else ()

    def _hosted(self, focal: Focal, crate: Crate, host: Target) -> list[Crate]:
        found = self._with_baseline(focal, replace(crate, host=host))
        return [found] if isinstance(found, Crate) else []

    def _crate(self, focal: Focal, target: Target) -> Crate | str:
        """It is not yet known to compile the function. A string says why the dependencies do not build."""
        file = self._path(focal.path)
        # A development dependency may itself depend on this file.
        self._sandbox.write({file: focal.source})
        invocation = self._cargo.invocation(target)
        if isinstance(invocation, str):
            return invocation
        overrides = {} if target.root_file == file else self._lenient_root(target.root_file)
        return Crate(target, invocation, self._toolchain(invocation), file, file, overrides)

    def _compiling(self, focal: Focal, target: Target) -> Crate | str:
        """A build that leaves the function out would seem to succeed, so plant an error and see who reports it."""
        crate = self._crate(focal, target)
        if isinstance(crate, str):
            return crate
        body = body_of(focal.function.node)
        error = b'{ compile_error!("%s") }' % _MARK.encode()
        marked = Placed(spliced(focal.source, [(body.start_byte, body.end_byte, error)]))
        expanded = self._compiler.emit(crate, marked, "dep-info")
        ours = [error for error in expanded.errors if error.message == _MARK and error.places]
        return replace(crate, spelling=ours[0].places[0][0]) if ours else expanded.log

    def _type_checks(self, focal: Focal, target: Target) -> bool:
        if target not in self._typed:
            crate, placed = self._crate(focal, target), placement.unanswered(focal)
            check = partial(self._compiler.emit, placed=placed, kind="metadata")
            self._typed[target] = (
                not isinstance(crate, str) and self._compiler.without_clashes(crate, focal, placed, check)[1].ok
            )
        return self._typed[target]

    def _with_baseline(self, focal: Focal, crate: Crate) -> Crate | str:
        """Adds what a build without an answer shows to a crate. If that build fails, returns the reason."""
        key = crate.target, crate.host
        known = self._baselines.get(key) or self._baseline(focal, crate)
        if isinstance(known, str) and focal.is_mutant:
            return crate
        self._baselines[key] = known
        return known if isinstance(known, str) else replace(crate, off=known.off, foreign=known.foreign)

    def _baseline(self, focal: Focal, crate: Crate) -> Crate | str:
        placed = placement.unanswered(focal)
        link = partial(self._compiler.link, placed=placed, coverage=True)
        crate, build = self._compiler.without_clashes(replace(crate, foreign=()), focal, placed, link)
        if build.program is None:
            return build.log or "the build failed"
        run = driving.drive(self._sandbox, crate, build.program, driving.Request("list"), _LISTING_SECONDS)
        if run.names is None:
            return f"the test program cannot list its tests\n{run.done.output}"
        return replace(crate, foreign=tuple(run.names))

    def _lenient_root(self, root_file: str) -> dict[str, bytes]:
        source = self._sandbox.read(root_file) or b""
        splices = placement.allow_warnings(syntax.recover(source))
        return {root_file: spliced(source, splices)} if splices else {}

    def _toolchain(self, invocation: Invocation) -> toolchain.Toolchain:
        key = digest(invocation.rustc, invocation.variables.get("RUSTUP_TOOLCHAIN", ""))[:12]
        if key not in self._toolchains:
            self._toolchains[key] = toolchain.prepared(self._sandbox, invocation, key)
        return self._toolchains[key]

    def _modules(self) -> Modules:
        return Modules(lambda path: self._sandbox.read(self._path(path)))

    def _path(self, relative: str) -> str:
        return posixpath.normpath(f"{self._sandbox.paths.repo}/{relative}")


def _conditions(focal: Focal) -> tuple[str, ...]:
    """The file, and each `cfg` in it that bears on the function."""
    holders = (focal.function.node, *ancestors(focal.function.node))
    inner = (text(each) for holder in holders for each in holder.children if each.type == "inner_attribute_item")
    marks = (*inner, *(mark for holder in holders for mark in syntax.attributes(holder)))
    return focal.path, *(mark for mark in marks if re.match(r"#!?\s*\[\s*cfg\s*\(", mark))
