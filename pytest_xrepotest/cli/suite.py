"""`xrepotest suite`: make a task of a command-line tool."""

import argparse
from contextlib import closing
from pathlib import Path

from pytest_xrepotest.benchmarks.base import JudgingContext
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.curation.sources import open_sources
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.privacy import private_files
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import BadArchive, UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.store.archives import pack_folder, unpack_files
from pytest_xrepotest.store.cache import NoCache
from pytest_xrepotest.store.untrusted import unpack_checked


def declare(command: argparse.ArgumentParser) -> None:
    parser = command.add_subparsers(metavar="ACTION", required=True).add_parser("make", help="build it and its mutants")
    parser.add_argument("source", metavar="SOURCE", help="a folder or URL[@REVISION]; #SUBFOLDER may follow")
    parser.add_argument("--spec", type=Path, required=True, help="the specification, or a folder with spec.md and more")
    parser.add_argument("--tests", type=Path, required=True, help="a folder or archive that holds eval/run.sh")
    parser.add_argument("--output", "-o", type=Path, required=True, help="the folder of tasks to add it to")
    parser.add_argument("--name", help="default: the source's")
    parser.add_argument("--program", default="", help="which one, where the source builds several")
    parser.add_argument("--mutants", type=common.positive, default=50, help="the most to keep (default: 50)")
    common.add_languages(parser)
    common.add_options(parser, Group.SANDBOX, "reference_trials", "mutant_workers")
    parser.set_defaults(command=_make)


def _make(parsed: argparse.Namespace) -> int:
    # Imported here, as no other command needs it.
    from pytest_xrepotest.benchmarks.suite.making import Recipe, make_tool

    settings, sources = common.settings_from(parsed), open_sources([parsed.source], None, "")
    if len(sources) > 1:
        raise UsageError(f"{parsed.source} lists {len(sources)} repositories; name one")
    source = sources[0].folder / sources[0].subfolder
    name = parsed.name or Path(sources[0].subfolder).name or sources[0].name
    if not records.NAME.match(name):
        raise UsageError(f"{name!r} cannot name a task; give --name with letters, digits, `-`, `_` and `.`")
    if (folder := parsed.output / name).exists():
        raise UsageError(f"{folder} already exists; remove it, or give another --name")
    language = _language(source, common.chosen_languages(parsed))
    given = _specification(parsed.spec), _tests(parsed.tests)
    with (
        closing(RepositoryFolders([parsed.output])) as repositories,
        closing(Environments(providers.choose(settings, show), repositories)) as environments,
    ):
        recipe = Recipe(name, language, repositories.in_folder(name, source), parsed.program, *given, parsed.mutants)
        context = JudgingContext(environments, repositories, common.registry().language, NoCache(), name)
        kept = make_tool(recipe, folder, settings, context, show)
    show(
        f"wrote {folder} with {kept} mutants; run it with --xrepotest-benchmark=suite --xrepotest-tasks={parsed.output}"
    )
    return 0


def _language(source: Path, languages: list[Language]) -> Language:
    manifests = {each.tool_builder.manifest: each for each in languages if each.tool_builder}
    found = [language for manifest, language in manifests.items() if (source / manifest).is_file()]
    if len(found) > 1:
        raise UsageError(f"{source} can be built as {' or '.join(each.name for each in found)}; choose with --lang")
    if not found:
        lack = f"{source} has no {' or '.join(manifests)}"
        raise UsageError(lack if manifests else f"no tool in {languages[0].title} can be built")
    return found[0]


def _packed(folder: Path) -> bytes:
    return pack_folder(folder, leave_out=set(map(folder.joinpath, private_files(folder))))


def _specification(path: Path) -> dict[str, bytes]:
    text = records.read_specification(path / records.SPECIFICATION if path.is_dir() else path)
    return {**(unpack_files(_packed(path)) if path.is_dir() else {}), records.SPECIFICATION: f"{text}\n".encode()}


def _tests(path: Path) -> Files:
    """The folder `eval` itself will do too."""
    from pytest_xrepotest.benchmarks.suite.runner import branches_of

    try:
        files = unpack_checked(_packed(path) if path.is_dir() else path.read_bytes(), trusted=True)
        files = {f"eval/{name}": member for name, member in files.items()} if "run.sh" in files else files
        branches_of(files)
    except (OSError, BadArchive) as error:
        raise UsageError(f"cannot use the tests {path}: {getattr(error, 'strerror', None) or error}") from error
    return files
