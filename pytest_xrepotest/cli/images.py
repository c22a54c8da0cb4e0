"""`xrepotest images`: build, list, export and prune the language images."""

import argparse
import os
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import add_languages, chosen_languages, registry, show
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.options import Group
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.export import export
from pytest_xrepotest.sandbox.docker.images import Images, base_tag, bootstrap_tag, tag_for
from pytest_xrepotest.sandbox.docker.provider import DockerProvider
from pytest_xrepotest.sandbox.exported import ExportFolder
from pytest_xrepotest.store.folders import user_cache


def declare(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    build = actions.add_parser("build", help="build the missing images now, rather than on first use")
    add_languages(build)
    build.set_defaults(command=_build)
    actions.add_parser("list", help="show each image and whether it is current").set_defaults(command=_list)
    described = "write the tasks' images, layers and downloads for the apptainer sandbox"
    exporting = actions.add_parser("export", help=described, description=described)
    described = "the folder that XREPOTEST_HOME will name on the other machine (default: this machine's)"
    exporting.add_argument("--output", "-o", type=Path, metavar="FOLDER", help=described)
    common.add_task_file(exporting)
    common.add_options(exporting, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.SANDBOX, without="sandbox")
    exporting.set_defaults(command=_export)
    prune = actions.add_parser("prune", help="remove the images of older recipes, and the repositories' layers")
    prune.add_argument("--all", action="store_true", help="remove the current ones too")
    prune.set_defaults(command=_prune)


def _build(parsed: argparse.Namespace) -> int:
    languages = chosen_languages(parsed)
    images = Images(connect(), show)
    for language in languages:
        show(f"{images.ensure(language.name, language.recipe).tag} is ready")
    return 0


def _list(parsed: argparse.Namespace) -> int:
    built = {image.tag: image for image in Images(connect(), show).ours()}
    current = _current_tags()
    # These two are built only on some machines, so their absence is no news.
    usual = current - {bootstrap_tag(), tag_for(Other.name, Other.recipe)}
    for tag in sorted({*built, *usual}):
        if tag not in built:
            show(f"{tag:32} not built")
            continue
        state = "current" if tag in current else "layer" if tag.startswith("xrepotest-layer-") else "outdated"
        show(f"{tag:32} {state:10} {built[tag].size / 1e6:6.0f} MB")
    return 0


def _export(parsed: argparse.Namespace) -> int:
    if parsed.output:
        # The tasks' libraries and checkouts go there too, so that the other machine needs no network.
        os.environ["XREPOTEST_HOME"] = str(parsed.output.expanduser().resolve())
    selection = common.select(common.settings_from(parsed, {"tasks": "starter"}, sandbox="docker"))
    provider, entries = selection.provider, selection.entries()
    assert isinstance(provider, DockerProvider)
    pool = selection.resources.environments()
    for task in map(selection.task, entries):
        for language in map(registry().language, selection.benchmark.toolchains(task)):
            pool.spec(language, task).demand_our_image(selection.settings, "only our own images can be exported")
    faults = selection.prepare(entries)
    for image in provider.images_in_use():
        show(f"exported {image.tag} ({export(image, ExportFolder()) / 1e6:.0f} MB written)")
    for repository in faults:
        show(f"{repository} is left out, since its dependencies could not be installed")
    show(f"on the other machine, set XREPOTEST_HOME to a copy of {user_cache()}, and use the sandbox apptainer")
    return int(bool(faults))


def _prune(parsed: argparse.Namespace) -> int:
    kept = set() if parsed.all else _current_tags()
    Images(connect(), show).prune(lambda tag: tag not in kept)
    return 0


def _current_tags() -> set[str]:
    languages = map(registry().language, (*registry().language_names, Other.name))
    return {bootstrap_tag(), base_tag(), *(tag_for(language.name, language.recipe) for language in languages)}
