"""`xrepotest images`: build, list and prune the language images."""

import argparse

from pytest_xrepotest.cli.common import add_languages, chosen_languages, registry, show
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images, base_tag, bootstrap_tag, tag_for


def declare(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    build = actions.add_parser("build", help="build the missing images now, rather than on first use")
    add_languages(build)
    build.set_defaults(command=_build)
    actions.add_parser("list", help="show each image and whether it is current").set_defaults(command=_list)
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


def _prune(parsed: argparse.Namespace) -> int:
    kept = set() if parsed.all else _current_tags()
    Images(connect(), show).prune(lambda tag: tag not in kept)
    return 0


def _current_tags() -> set[str]:
    languages = map(registry().language, (*registry().language_names, Other.name))
    return {bootstrap_tag(), base_tag(), *(tag_for(language.name, language.recipe) for language in languages)}
