"""Puts a test among a package's own."""

import shlex

from pytest_xrepotest.languages.manifests import inside, nearest_with
from pytest_xrepotest.languages.php.answers import answer_file
from pytest_xrepotest.languages.php.syntax import parse
from pytest_xrepotest.languages.syntax import field_text, text, walk
from pytest_xrepotest.protocols import Files, Focal, Placement


def placement(files: Files, focal: Focal, code: str, label: str) -> Placement:
    """PHPUnit runs only the class that is named as its file is."""
    root = nearest_with(files, focal.path, "composer.json")
    name = f"{label.title().replace('_', '')}Test"
    blank = f"<?php\n\nclass {name} extends PHPUnit\\Framework\\TestCase\n{{\n}}"
    source = answer_file(code or blank, has_composer=root is not None).source
    nodes = list(walk(parse(source)))
    classes = (node for node in nodes if node.type == "class_declaration" and not text(node).startswith("abstract"))
    old = next((field_text(node, "name") for node in classes if "test" in field_text(node, "body").lower()), None)
    for node in reversed(nodes):
        if node.type == "name" and text(node) == old:
            source = source[: node.start_byte] + name.encode() + source[node.end_byte :]
    test = f"tests/{name}.php"
    run = shlex.join(["phpunit", "--no-configuration", *(["--bootstrap", "vendor/autoload.php"] * bool(root)), test])
    prepare = "[ -f vendor/autoload.php ] || composer dump-autoload --quiet; " * bool(root)
    return Placement({inside(root or ".", test): source.rstrip() + b"\n"}, root or ".", prepare + run)
