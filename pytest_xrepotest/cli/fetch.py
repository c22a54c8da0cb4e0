"""`xrepotest fetch`: download the official dataset."""

import argparse

from pytest_xrepotest.cli.common import add_languages, settings_from, show
from pytest_xrepotest.store.hub import Dataset, NoSuchFile
from pytest_xrepotest.tasks import official


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--group", choices=(*official.GROUPS, "all"), default="all", help="default: all")
    add_languages(parser)
    parser.add_argument("--force", action="store_true", help="download again, from the newest revision")
    parser.add_argument(
        "--repo", help="a dataset on the Hugging Face Hub (default: XREPOTEST_HF_REPO, or the official one)"
    )
    parser.add_argument("--revision", help="a commit, tag or branch of it")


def run(parsed: argparse.Namespace) -> int:
    languages = settings_from(parsed).lang or official.LANGUAGES
    official.check_languages(languages)
    groups = official.GROUPS if parsed.group == "all" else (parsed.group,)
    names = [name for group in groups for language in languages for name in official.files_in(group, language)]
    # The hub's client draws a bar for each download.
    files = official.OfficialFiles(show, Dataset(lambda _: None, parsed.repo, parsed.revision, force=parsed.force))
    for number, name in enumerate(names, 1):
        try:
            path = files.fetch(name, overwrite=bool(parsed.force or parsed.revision or parsed.repo))
        except NoSuchFile:
            if not official.is_optional(name):
                raise
            show(f"[{number}/{len(names)}] {name} is not in the dataset; runs find its windows in the repositories")
            continue
        known = files.origin(name)
        origin = "{dataset} at {revision}".format(**known) if known["revision"] else "already there"
        show(f"[{number}/{len(names)}] {path} ({origin})")
    return 0
