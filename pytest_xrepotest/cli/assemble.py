"""`xrepotest assemble`: make a pinned suite, such as `core`, from a list of libraries."""

import argparse
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

from pytest_xrepotest.analysis.tables import Cell, Table, formatted
from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import progress_bar, show
from pytest_xrepotest.curation import assembly
from pytest_xrepotest.curation.assembly import Listed
from pytest_xrepotest.curation.registries import Registries
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import HarnessError, StorageError, UsageError
from pytest_xrepotest.judge.baselines import Baselines
from pytest_xrepotest.judge.faults import abridged
from pytest_xrepotest.options import Group
from pytest_xrepotest.parallel import in_parallel
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.files import write_json
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.tasks import LoadingContext, pinned, require_languages
from pytest_xrepotest.tasks.releases import PinnedLibrary


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("libraries", metavar="LIST", help=f"a TOML file of libraries, or `{pinned.CORE}` for its list")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="FOLDER", help="where the suite goes")
    common.add_languages(parser)
    parser.add_argument("--library", action="append", metavar="NAME", help="only this library; can be repeated")
    described = "take the releases that the suite beside the list has, and not the newest"
    parser.add_argument("--same-releases", action="store_true", help=described)
    parser.add_argument("--name", help="the suite's name in results (default: the list's)")
    parser.add_argument("--suite-version", metavar="VERSION", help="default: the list's")
    common.add_workers(parser)
    common.add_options(parser, Group.SANDBOX, "cache")


def run(parsed: argparse.Namespace) -> int:
    is_core = parsed.libraries == pinned.CORE
    file = shipped("tasks") / pinned.CORE / assembly.LIST if is_core else Path(parsed.libraries).expanduser()
    job = _Assembly(parsed, file)
    chosen = job.chosen()
    job.open_folder()
    due = [each for each in chosen if not job.is_done(each)]
    if len(due) < len(chosen):
        show(f"{len(chosen) - len(due)} of {len(chosen)} libraries are done already")
    with closing(job.repositories), progress_bar("assembling", len(due), "library") as bar:
        succeeded = in_parallel((partial(job.add, each) for each in due), parsed.workers, bar.update)
    show(formatted([_counts(parsed.output)]).rstrip())
    if failed := succeeded.count(False):
        show(f"{failed} of the libraries failed; the same command tries them again")
    return int(bool(failed))


class _Assembly:
    def __init__(self, parsed: argparse.Namespace, file: Path) -> None:
        self._parsed, self._file, self._list = parsed, file, assembly.read_list(file)
        self._settings, self.repositories = common.settings_from(parsed), RepositoryFolders()
        language_for = common.registry().language
        self._resources = Resources(
            self._settings, language_for, self.repositories, cache_in(self._settings.cache), show
        )
        self._context = LoadingContext(self._settings, language_for, self._resources.provider, show)
        self._registries, self._lock = Registries(self._context), threading.Lock()

    def chosen(self) -> list[Listed]:
        listed, languages, names = self._list.library, self._settings.lang, self._parsed.library or ()
        common.registry().check_languages([each.language for each in listed])
        require_languages(str(self._file), languages, {each.language for each in listed})
        in_languages = [each for each in listed if not languages or each.language in languages]
        if unknown := sorted(set(names) - {each.name for each in in_languages}):
            raise UsageError(f"--library: {self._file} lists no {unknown[0]}")
        return [each for each in in_languages if not names or each.name in names]

    def open_folder(self) -> None:
        """A suite's folder holds only what its list names. Any other folder is left alone."""
        parsed, folder = self._parsed, self._parsed.output
        listed = {assembly.file_of(folder, each) for each in self._list.library}
        if strays := sorted(set(folder.glob("*/*.json")) - listed):
            raise UsageError(f"{strays[0]} is of no library in {self._file}; remove it, or name another --output")
        values = {"name": parsed.name or self._list.name, "version": parsed.suite_version or self._list.version}
        write_json(folder / pinned.INDEX, checked(pinned.Index, values, "--name").model_dump())

    def is_done(self, listed: Listed) -> bool:
        file = assembly.file_of(self._parsed.output, listed)
        return file.is_file() and pinned.read_library(file).recipe == assembly.recipe_of(listed, self._list.seed)

    def add(self, listed: Listed) -> bool:
        """One library's fault does not stop the others."""
        name, started = f"{listed.language}/{listed.name}", time.monotonic()
        with closing(Baselines(self._settings, common.registry(), self._resources)) as baselines:
            try:
                found = assembly.draw_tasks(
                    listed, self._pinned(listed), self._list.seed, baselines.measure, self._context
                )
            except StorageError:
                raise
            except (HarnessError, UsageError) as error:
                show(f"{name} failed: {abridged(str(error))}")
                return False
        assembly.write_library(assembly.file_of(self._parsed.output, listed), found)
        lines = [
            f"{name} {found.library.release.version}: kept {len(found.tasks)} in {time.monotonic() - started:.0f} s"
        ]
        for reason, count in found.dropped.items():
            lines += [
                f"  dropped {count}: {reason}",
                *(f"    such as {each}" for each in baselines.remarks[reason][:1]),
            ]
        show("\n".join(lines))
        return True

    def _pinned(self, listed: Listed) -> PinnedLibrary:
        if self._parsed.same_releases:
            return pinned.read_library(assembly.file_of(self._file.parent, listed)).library
        with self._lock:
            return assembly.pinned_library(listed, self._context.language_for(listed.language), self._registries)


def _counts(folder: Path) -> Table:
    rows: list[list[Cell]] = []
    for language in sorted({file.parent.name for file in folder.glob("*/*.json")}):
        libraries = [each.tasks for each in pinned.libraries_in(folder, language) if each.tasks]
        if scores := [pointer.human for each in libraries for pointer in each]:
            largest = 100 * max(map(len, libraries)) / len(scores)
            means = fmean(each.line_coverage for each in scores), fmean(each.mutation_score for each in scores)
            rows.append([language, len(libraries), len(scores), largest, *means])
    columns = ["language", "libraries", "tasks", "largest_share", "line_coverage", "mutation_score"]
    return Table(f"The suite in {folder}", columns, rows, "The scores are those of the libraries' own tests.")
