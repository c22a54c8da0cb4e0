"""Runs a spec under the drivers, which give syntax, result, invocation and coverage in one process."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.mutants import batch_limit, mutant_limit, run_in_batches, run_on_disk, stage_edits
from pytest_xrepotest.languages.kit.reports import Report, report_path, require_success
from pytest_xrepotest.languages.ruby.answers import as_placed
from pytest_xrepotest.languages.ruby.projects import HELPERS, LOCALE, SHOWN_CHARACTERS, prepare
from pytest_xrepotest.languages.ruby.specs import declared_constants
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.digests import digest

_CONTROL_SPEC = Path(__file__).with_name("drivers") / "control_spec.rb"
_MOST_CONSTANTS = 500
_ENVIRONMENT = {
    **LOCALE,
    # A heap that holds RSpec from the start saves a dozen collections. Ruby 3.3 renamed the first setting.
    "RUBY_GC_HEAP_INIT_SLOTS": "100000",
    **{f"RUBY_GC_HEAP_{pool}_INIT_SLOTS": str(slots) for pool, slots in enumerate((100000, 30000, 20000, 4000, 2000))},
}


@dataclass(frozen=True)
class _EvidenceFromDisk(Evidence):
    """The test entered the method under `eval` or in another process, where no mutant in memory reaches it."""


class RSpecRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._paths = sandbox.paths
        self._report = report_path(sandbox)
        self._root = cache(self._find_root)
        self._prepared = cache(self._prepare)
        self._known_to_load: set[str] = set()

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        report = self._run("judge", focal, code, timeout, self._report, self._paths.repo, *self._place(focal))
        evidence = report.evidence(focal.function)
        if evidence.lines is not None:
            # Ruby counts the `def` line when the file loads. It stands for entering the method instead.
            evidence = replace(evidence, lines={**evidence.lines, focal.function.start_line: evidence.invoked})
        return _EvidenceFromDisk(**vars(evidence)) if report.has("apart") else evidence

    def control(self, focal: Focal, timeout: float) -> Evidence:
        if (key := digest(focal.path, focal.source.hex())) not in self._known_to_load:
            checked = self._run("check", focal, "", timeout, *self._place(focal)).run
            if not checked.ok:
                cause = "it takes too long" if checked.timed_out else checked.output.strip()[:SHOWN_CHARACTERS]
                raise HarnessError(f"{focal.path} or its project's set-up does not load even without a test: {cause}")
            self._known_to_load.add(key)
        return self.judge(focal, _CONTROL_SPEC.read_text(encoding="utf-8"), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        edits = stage_edits(self._sandbox, focal, mutants)
        command = self._driver("viable", edits, self._file(focal), *focal.function.node.byte_range)
        built = require_success(self._sandbox.build(command), f"cannot compile the mutants of {focal.path}")
        return set(built.output.split()) & {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        def in_memory(waiting: Sequence[Mutant]) -> Report:
            edits = stage_edits(self._sandbox, focal, waiting)
            arguments = self._report, self._paths.repo, edits, timeout, *self._place(focal)
            return self._run("mutate", focal, code, batch_limit(waiting, timeout), *arguments)

        if not isinstance(clean, _EvidenceFromDisk):
            return run_in_batches(mutants, in_memory)
        on_disk = partial(self._run, "on_disk", focal, code, mutant_limit(clean, timeout), self._report)
        return run_on_disk(self._sandbox, focal, mutants, on_disk, partial(_quoting_the_original, focal))

    def _run(self, driver: str, focal: Focal, code: str, timeout: float, *arguments: object) -> Report:
        """A test of the repository's stands where its file stood, and keeps its paths and its names as they are."""
        root = self._root(PurePosixPath(focal.test_file or focal.path).parent)
        command = self._driver(driver, self._prepared(root), *arguments)
        spec = f"{self._paths.repo}/{focal.test_file}" if focal.test_file else f"{root}/spec/temp_spec.rb"
        declared = [] if focal.test_file else declared_constants(code)[:_MOST_CONSTANTS]
        variables = {
            "XREPOTEST_SPEC": spec,
            "XREPOTEST_HELPERS": " ".join(HELPERS),
            "XREPOTEST_DECLARED": " ".join(f"{line}:{kind}:{name[:100]}" for line, kind, name in declared),
        }
        self._sandbox.write({spec: (code if focal.test_file else as_placed(code)).encode()})
        run = self._sandbox.run(command, timeout=timeout, cwd=root, env={**_ENVIRONMENT, **variables})
        return Report.read(self._sandbox, run)

    def _find_root(self, folder: PurePosixPath) -> str:
        """The nearest folder with a Gemfile, as in XRepoTest; else the nearest with a gemspec; else the top."""
        upwards = [str(PurePosixPath(self._paths.repo, each)) for each in (folder, *folder.parents)]
        patterns = (f"{shlex.quote(each)}/{name}" for name in ("Gemfile", "*.gemspec") for each in upwards)
        found = self._sandbox.build(f'for f in {" ".join(patterns)}; do [ -f "$f" ] && printf %s "$f" && break; done')
        return found.output.rpartition("/")[0] or self._paths.repo

    def _prepare(self, root: str) -> str:
        """Returns the folder that holds the project's load path and its compiled files."""
        folder = f"{self._paths.tools}/projects/{digest(root)[:12]}"
        prepare(self._sandbox, root, folder)
        return folder

    def _driver(self, name: str, *arguments: object) -> str:
        driver = f"{self._paths.tools}/bin/{name}.rb"
        return shlex.join(["exec", "ruby", "--disable-gems", driver, *map(str, arguments)])

    def _file(self, focal: Focal) -> str:
        return f"{self._paths.repo}/{focal.path}"

    def _place(self, focal: Focal) -> tuple[object, ...]:
        function = focal.function
        return self._file(focal), function.start_line, function.node.start_point.column, function.end_line


def _quoting_the_original(focal: Focal, version: Focal) -> bytes:
    """A test that looks for the method's text in the file finds it in a comment, and so kills nothing."""
    if b"\n__END__" in focal.source:
        return version.source
    return version.source + b"".join(b"\n# " + line for line in focal.function.text.encode().split(b"\n")) + b"\n"
