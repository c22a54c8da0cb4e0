"""`xrepotest crawl`: make tasks of the functions in repositories."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_xrepotest.cli import common, enrich, validate
from pytest_xrepotest.cli.common import positive, progress_bar, show
from pytest_xrepotest.curation.crawl import Counts, Crawl
from pytest_xrepotest.curation.filters import KINDS, Filters
from pytest_xrepotest.curation.sources import open_sources
from pytest_xrepotest.environments.origins import Setup, checked
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.languages.python import Python, r2e_rules
from pytest_xrepotest.options import Group
from pytest_xrepotest.store.jsonl import Record, write_records
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks.files import no_tasks_record

_FILES_SHOWN = 10
_ALL_RULES = "all_filters"


def declare(parser: argparse.ArgumentParser) -> None:
    described = "a folder, URL[@REVISION], or a file that lists them; #SUBFOLDER may follow"
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=described)
    parser.add_argument("--output", "-o", type=Path, required=True, help="the task file to write")
    common.add_languages(parser)
    parser.add_argument("--revision", help="a branch, tag or commit, for sources that name none")
    parser.add_argument("--subfolder", default="", help="take tasks only from here, for sources that name none")
    parser.add_argument("--config", type=Path, help="stands in for the repositories' own xrepotest.toml")
    parser.add_argument("--dropped", type=Path, metavar="FILE", help="list each dropped function here, with the reason")
    filters = parser.add_argument_group("filters")
    filters.add_argument(
        "--min-lines", type=common.count, metavar="N", help="without comments and blank lines (default: 5)"
    )
    filters.add_argument("--max-lines", type=positive, metavar="N", help="default: 80")
    filters.add_argument("--visibility", choices=("public", "all"), help="default: public")
    filters.add_argument("--require-docstring", action="store_true", help="or a comment directly above")
    filters.add_argument(
        "--since", type=common.day, metavar="DATE", help="only functions changed on or after YYYY-MM-DD"
    )
    filters.add_argument(
        "--changed-from",
        metavar="REV",
        help="only functions that differ from the merge base with REV, committed or not",
    )
    filters.add_argument("--include", type=_kinds, action="extend", metavar="KIND", help=f"of {', '.join(KINDS)}")
    filters.add_argument("--no-filters", action="store_true", help="keep every function outside tests")
    filters.add_argument("--preset", choices=("r2e",), help="R2E's filters in place of the usual ones, for Python")
    for rule in (*r2e_rules.RULES, _ALL_RULES):
        flags = dict.fromkeys([f"--disable-{rule.replace('_', '-')}", f"--disable_{rule}"])
        filters.add_argument(*flags, dest="disabled", action="append_const", const=rule, help="with --preset r2e")
    further = parser.add_argument_group("further steps, which a run otherwise takes when it needs them")
    further.add_argument("--validate", action="store_true", help="install dependencies, and drop tasks that cannot run")
    further.add_argument("--enrich", action="store_true", help="add the context of every prompt mode")
    validate.add_control_only(parser)
    common.add_workers(parser)
    common.add_options(parser, Group.SANDBOX, *enrich.OPTIONS, "cache")


def run(parsed: argparse.Namespace) -> int:
    if parsed.preset:
        parsed.xrepotest_lang = parsed.xrepotest_lang or [Python.name]
    languages, filters = common.chosen_languages(parsed, mode="rag_dense"), _filters(parsed)
    if parsed.preset and [each.name for each in languages] != [Python.name]:
        raise UsageError(f"--preset {parsed.preset} is for {Python.name} alone")
    if any(parsed.output.resolve() == Path(each).resolve() for each in parsed.sources):
        raise UsageError(f"--output would replace {parsed.output}, which is a source")
    setup = checked(Setup, read_toml(parsed.config, "config file"), str(parsed.config)) if parsed.config else None
    sources = open_sources(parsed.sources, parsed.revision, parsed.subfolder, parsed.changed_from)
    crawls = {source: Crawl(source, languages, filters, setup) for source in sources}
    dropped: list[Record] = []
    seen: set[int] = set()

    def records() -> Iterator[Record]:
        for source, crawl in crawls.items():
            files = crawl.files()
            with progress_bar(source.name, len(files), "file") as bar:
                for file in files:
                    for record in crawl.records(*file, dropped.append if parsed.dropped else lambda _: None):
                        # Two sources can be a folder and its subfolder.
                        if record["task_id"] not in seen:
                            seen.add(record["task_id"])
                            yield record
                    bar.update()
            _show_counts(source.name, crawl.counts)
        if parsed.dropped:
            write_records(parsed.dropped, dropped)
        if seen:
            return
        # Where the filters would keep nothing on any branch, the mistake is the user's.
        if not any(counts.passed_over for crawl in crawls.values() for counts in crawl.counts.values()):
            raise XRepoTestError(f"no function is left, so {parsed.output} was not written; try --no-filters")
        yield no_tasks_record(unchanged)

    unchanged = f"no function that the filters keep differs from the merge base with {parsed.changed_from}"
    write_records(parsed.output, records())
    if not seen:
        show(f"{unchanged}; {parsed.output} says so, and a run on it has nothing to do")
        return 0
    show(f"wrote {len(seen)} tasks to {parsed.output}")
    written = argparse.Namespace(**{**vars(parsed), "xrepotest_tasks": str(parsed.output), "xrepotest_lang": None})
    if parsed.validate and not validate.keep_runnable(written)[0]:
        return 1
    return enrich.add_context(written, enrich.MODES) if parsed.enrich else 0


def _filters(parsed: argparse.Namespace) -> Filters:
    keep_all = Filters(0, None, public_only=False, include=tuple(KINDS))
    usual = keep_all if parsed.no_filters or parsed.preset else Filters()
    if parsed.preset:
        disabled = r2e_rules.RULES if parsed.no_filters or _ALL_RULES in (parsed.disabled or ()) else parsed.disabled
        usual = replace(usual, preset=partial(r2e_rules.fault, disabled=disabled or ()))
    elif parsed.disabled:
        raise UsageError(f"--disable_{parsed.disabled[0]} needs --preset r2e")
    given = {
        name: value for name in ("min_lines", "max_lines", "since") if (value := getattr(parsed, name)) is not None
    }
    filters = replace(
        usual,
        **given,
        public_only=parsed.visibility == "public" if parsed.visibility else usual.public_only,
        require_docstring=parsed.require_docstring,
        include=(*usual.include, *(parsed.include or ())),
    )
    if filters.max_lines is not None and filters.min_lines > filters.max_lines:
        raise UsageError(f"--min-lines {filters.min_lines} is above --max-lines {filters.max_lines}")
    return filters


def _show_counts(repository: str, by_language: dict[str, Counts]) -> None:
    if not by_language:
        show(f"{repository}: no source file in a chosen language")
    for language, counts in sorted(by_language.items()):
        show(f"{language}/{repository}: found {counts.found}, kept {counts.kept}")
        for reason, count in counts.dropped.most_common():
            show(f"  dropped {count}: {reason}")
        for path, trouble in list(counts.troubled.items())[:_FILES_SHOWN]:
            show(f"  {path} {trouble}")
        if len(counts.troubled) > _FILES_SHOWN:
            show(f"  and {len(counts.troubled) - _FILES_SHOWN} more files that were not read in full")


def _kinds(text: str) -> Sequence[str]:
    named = [each.strip().removesuffix("s") for each in text.split(",")]
    if unknown := [each for each in named if each not in KINDS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(KINDS)}")
    return named
