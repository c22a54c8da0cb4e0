"""Puts a test among a package's own."""

import posixpath
import shlex

from pytest_xrepotest.languages.kit.manifests import inside, nearest_with
from pytest_xrepotest.languages.kit.syntax import field_text, spliced, text, walk
from pytest_xrepotest.languages.php.answers import answer_file
from pytest_xrepotest.languages.php.settings import TEST_FOLDERS, folder_of_tests, settings_in
from pytest_xrepotest.languages.php.syntax import parse
from pytest_xrepotest.protocols import Files, Focal, Placement


def placement(files: Files, focal: Focal, code: str, label: str) -> Placement:
    """PHPUnit runs only the class that is named as its file is."""
    root = nearest_with(files, focal.path, "composer.json")
    name = class_name(label)
    blank = f"<?php\n\nclass {name} extends PHPUnit\\Framework\\TestCase\n{{\n}}"
    source = answer_file(code or blank, has_composer=root is not None).source
    nodes = list(walk(parse(source)))
    classes = (node for node in nodes if node.type == "class_declaration" and not text(node).startswith("abstract"))
    old = next((field_text(node, "name") for node in classes if "test" in field_text(node, "body").lower()), None)
    source = spliced(source, ((*node.byte_range, name) for node in nodes if node.type == "name" and text(node) == old))
    test = f"{folder_of_tests(files, root or '.') or TEST_FOLDERS[0]}/{name}.php"
    run = f'"$(command -v vendor/bin/phpunit || echo phpunit)" {shlex.join([*_options(files, root), test])}'
    prepare = "[ -f vendor/autoload.php ] || composer dump-autoload --quiet; " if root else ""
    return Placement({inside(root or ".", test): source.rstrip() + b"\n"}, root or ".", prepare + run)


def class_name(label: str) -> str:
    return "".join(map(str.capitalize, label.split("_"))) + "Test"


def _options(files: Files, root: str | None) -> list[str]:
    autoloader = ["--bootstrap", "vendor/autoload.php"] if root else []
    settings = settings_in(files.get, root or ".")
    bootstrap = settings.bootstrap if settings else None
    if settings is None or (bootstrap and bootstrap not in files and not bootstrap.endswith("vendor/autoload.php")):
        return ["--no-configuration", *autoloader]
    path = posixpath.relpath(f"/{settings.path}", f"/{root or ''}")
    one_test = ["--no-coverage", "--no-logging", "--do-not-cache-result"]
    return ["--configuration", path, *one_test, *([] if bootstrap else autoloader)]
