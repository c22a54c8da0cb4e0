"""`xrepotest export`: write the passing tests of a run as files or as a patch, once the project's suite takes them."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_xrepotest.analysis import tables
from pytest_xrepotest.benchmarks.feedback import ends_of
from pytest_xrepotest.benchmarks.unit.export.candidates import Candidate
from pytest_xrepotest.benchmarks.unit.export.exporting import Export, Exported, Wishes
from pytest_xrepotest.benchmarks.unit.export.patch import Change, patch_of
from pytest_xrepotest.benchmarks.unit.export.proof import Fault
from pytest_xrepotest.benchmarks.unit.gain import is_measured
from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.best_answers import Passing, all_passing
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.options import Group
from pytest_xrepotest.protocols import Order
from pytest_xrepotest.store.files import write_atomically

_REMINDER = "These tests pin what the code does today, bugs included. Read what they expect before you merge them."
_LOG_CHARACTERS = 1200


def declare(parser: argparse.ArgumentParser) -> None:
    described = "folders that hold results (default: --out); of several tests for one task, the best is taken"
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="*", help=described)
    parser.add_argument("--output", "-o", type=Path, metavar="DIR", help="gets a folder for each repository")
    parser.add_argument("--patch", type=Path, metavar="FILE", help="with one repository, it applies at its top")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the summary here")
    described = "keep only tests that add a line or a kill to the repository's own, and no two that add the same"
    parser.add_argument("--only-gains", action="store_true", help=described)
    described = "runs of the project's suite in a shuffled order (default: 2)"
    parser.add_argument("--shuffles", type=common.positive, default=2, metavar="N", help=described)
    parser.add_argument("--no-proof", action="store_true", help="run neither the project's suite nor its formatter")
    common.add_languages(parser)
    common.add_options(parser, Group.TASKS, Group.SANDBOX, "min_coverage", "min_mutation", "out", "reruns", reruns="10")


def run(parsed: argparse.Namespace) -> int:
    if not (parsed.output or parsed.patch):
        raise UsageError("add --output DIR or --patch FILE")
    for option, path in (("--patch", parsed.patch), ("--markdown", parsed.markdown)):
        if path and path.is_dir():
            raise UsageError(f"{option} must name a file, and {path} is a folder")
    passing = all_passing(parsed, "unit")
    if parsed.only_gains and passing and not any(each.verdict.gain for each in passing):
        raise UsageError("--only-gains needs the results of a run with --gain")
    results = list(_exported(parsed, passing))
    made = sorted(
        (change for each in results for change in each.changes), key=lambda each: (each.repository, each.path)
    )
    _write(parsed, made, one_repository=len({each.task.repository for each in passing}) == 1)
    unknown = {each.task.function_name for each in passing if parsed.only_gains and not is_measured(each.verdict)}
    _report(parsed, results, sorted(unknown))
    if not made and not parsed.only_gains:
        raise XRepoTestError(f"{'every test was dropped' if passing else 'no test passed'}, so nothing was written")
    if made:
        targets = " and ".join(map(str, filter(None, [parsed.output, parsed.patch])))
        show(f"exported {sum(len(each.kept) for each in results)} tests in {len(made)} files to {targets}")
    elif parsed.patch and parsed.patch.exists():
        show(f"nothing was written, so {parsed.patch} is still that of an earlier export")
    return 0


def _exported(parsed: argparse.Namespace, passing: Sequence[Passing]) -> Iterator[Exported]:
    wishes = Wishes(parsed.only_gains, None if parsed.no_proof else parsed.shuffles)
    groups: dict[tuple[str, str], list[Passing]] = {}
    for each in passing:
        groups.setdefault((each.task.repository, each.task.language), []).append(each)
    for _, own in sorted(groups.items()):
        distinct = {(each.function, each.verdict.test): each for each in own}
        ranked = sorted(distinct.values(), key=lambda each: each.rank, reverse=True)
        yield Export(own[0].selection, [Candidate(each.task, each.verdict) for each in ranked], wishes).run()


def _write(parsed: argparse.Namespace, made: list[Change], *, one_repository: bool) -> None:
    targets = {parsed.output / each.repository / each.path: each for each in made} if parsed.output else {}
    for path, change in targets.items():
        if path.exists() and path.read_bytes() not in (change.old, change.new):
            raise UsageError(f"{path} holds something else, so no file was written; name another --output")
    if parsed.patch and made:
        paths = (each.path if one_repository else f"{each.repository}/{each.path}" for each in made)
        write_atomically(parsed.patch, map(patch_of, made, paths))
    for path, change in targets.items():
        write_atomically(path, [change.new])


def _report(parsed: argparse.Namespace, results: Sequence[Exported], unknown: Sequence[str]) -> None:
    secrets = Secrets.of_run(common.settings_from(parsed, mutation=True))
    dropped = [each for result in results for each in result.dropped.items()]
    notes = [note for result in results for note in result.notes]
    notes += [f"Left out, since their gain is unknown: the tests of {', '.join(unknown)}."] if unknown else []
    notes += ["The project's suite was not run, so run it before you merge."] if parsed.no_proof else []
    kept: list[list[tables.Cell]] = [
        [each.task.function_name, path, *_gains(each), " ".join(each.verdict.flags) or "none"]
        for result in results
        for each, path in result.kept.items()
    ]
    rows = [[each.task.function_name, each.task.file_path, secrets.in_error(_why(fault))] for each, fault in dropped]
    both = (
        tables.Table("Exported tests", ["function", "file", "new lines", "new kills", "flags"], kept),
        tables.Table("Dropped tests", ["function", "its file", "why"], rows),
    )
    nothing = "No test is left." if dropped or not parsed.only_gains else "No passing test adds anything."
    notes = [*map(secrets.in_error, notes), _REMINDER if kept else nothing]

    def summary(kind: str) -> str:
        return (
            tables.formatted([each for each in both if each.rows], kind) + "\n" + tables.listed(notes, kind)
        ).lstrip()

    for each, fault in dropped:
        if log := ends_of(secrets.in_error(fault.log).strip(), _LOG_CHARACTERS):
            show(f"--- the run that dropped the test of {each.task.function_name} ---\n{log}\n")
    show(summary("text").rstrip())
    if parsed.markdown:
        write_atomically(parsed.markdown, [summary("markdown").encode()])


def _gains(candidate: Candidate) -> list[int | None]:
    gain = candidate.verdict.gain
    return [
        None if each is None else len(each) for each in ((gain.new_lines, gain.new_kills) if gain else (None, None))
    ]


def _why(fault: Fault) -> str:
    return fault.reason if fault.order == Order() else f"in a {fault.order} order, it {fault.reason}"
