"""Where each language puts an exported test, and what else it changes for it."""

import pytest

from pytest_xrepotest.benchmarks.unit.export.candidates import Candidate
from pytest_xrepotest.languages.go.constraints import gate_of
from pytest_xrepotest.languages.julia.extras import declaring
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.toml import parse_toml

SOURCES = {
    "py": "def f(): pass",
    "rb": "def f = 1",
    "php": "<?php function f() {}",
    "jl": "f() = 1",
    "rs": '#[cfg(unix)]\nimpl A {\n    #[cfg(feature = "x")]\n    #[inline]\n    fn f() {}\n}\n',
}


def ways(language, path, code, others):
    source, language = SOURCES[path.rpartition(".")[2]].encode(), Registry([]).language(language)
    files = {path: source, **{name: text.encode() for name, text in others.items()}}
    additions = language.exporter.additions(files, Focal(path, source, language.functions(source)[0]), code, "till_f")
    return [{name: text.decode() for name, text in each.files.items()} for each in additions]


@pytest.mark.parametrize(
    ("file", "owner", "function", "label"),
    [
        ("i18n.py", "", "activate", "i18n_activate"),
        ("__init__.py", "", "to_utf8", "to_utf8"),
        ("a.php", "HTTPServer", "parseURL", "http_server_parse_url"),
        ("a.php", "Base64Codec", "__construct", "base64_codec_construct"),
        ("a.rb", "Diff::LCS::Change", "empty?", "change_empty"),
        ("a.rb", "Version", "<=>", "version_operator"),
        ("bytes.go", "", "ParseBytes", "parse_bytes"),
        ("a.go", "Till", "Till.Total", "till_total"),
        ("3d.jl", "", "sort!", "the_3d_sort"),
    ],
)
def test_a_label_is_made_of_whole_words(file, owner, function, label):
    fields = {"file_path": f"r/{file}", "function_name": function, "metadata": {"class_name": owner}}
    task = Task(task_id=0, focal_code="f", language="any", **fields)
    assert Candidate(task, Verdict(outcome="passed")).label == label


@pytest.mark.parametrize(
    ("language", "path", "others", "place"),
    [
        ("python", "shop/till.py", ["tests/till_test.py", "tests/cart_test.py"], "tests/till_f_test.py"),
        ("python", "shop/till.py", ["tests/test_till.py", "tests/old/test_till_f.py"], "tests/test_till_f_more.py"),
        ("ruby", "lib/shop/till.rb", ["spec/old/till_spec.rb", "spec/shop/till_spec.rb"], "spec/shop/till_f_spec.rb"),
        ("php", "src/Shop/Till.php", ["tests/ATest.php", "tests/Unit/TillTest.php"], "tests/Unit/TillFTest.php"),
        ("php", "src/Shop/Till.php", ["tests/ATest.php", "tests/Shop/CartTest.php"], "tests/Shop/TillFTest.php"),
        ("julia", "src/till.jl", ["test/runtests.jl", "test/test_cart.jl"], "test/test_till_f.jl"),
    ],
)
def test_a_file_follows_the_projects_habits(language, path, others, place):
    assert next(iter(ways(language, path, "", dict.fromkeys(others, ""))[0])) == place


def test_a_spec_in_a_deeper_folder_still_finds_its_files():
    code = 'require_relative "../lib/till"\nrequire_relative "./spec_helper"'
    deeper, as_judged = ways("ruby", "lib/till.rb", code, {"spec/unit/till_spec.rb": ""})
    assert deeper == {
        "spec/unit/till_f_spec.rb": 'require_relative "../../lib/till"\nrequire_relative "../spec_helper"\n'
    }
    assert as_judged == {"spec/till_f_spec.rb": f"{code}\n"}


def test_a_php_class_gets_its_folders_namespace_and_its_names_keep_their_meaning():
    manifest = '{"autoload-dev": {"psr-4": {"Shop\\\\Tests\\\\": "tests/"}}}'
    body = "function testIt() { new Till(new Tax\\Rate(), new Fake(), self::A, new \\DateTime(), strlen('')); }"
    code = "<?php\ndeclare(strict_types=1);\nnamespace Shop;\nuse X\\TestCase;\n"
    code += f"class Fake {{}}\nclass ATest extends TestCase {{ {body} }}"
    (text,) = ways("php", "src/Till.php", code, {"composer.json": manifest, "tests/Unit/TillTest.php": ""})[0].values()
    assert "declare(strict_types=1);\nnamespace Shop\\Tests\\Unit;\n\nuse Shop\\Till;\nuse X\\TestCase;" in text
    assert "new Till(new \\Shop\\Tax\\Rate(), new Fake(), self::A, new \\DateTime(), strlen(''))" in text


def test_all_of_a_rust_answer_is_in_one_module_under_its_functions_conditions():
    (text,) = ways("rust", "src/lib.rs", "use rand::Rng;\nmod tests { #[test] fn t() {} }", {})[0].values()
    added = text.removeprefix(SOURCES["rs"]).lstrip()
    assert added.startswith('#[cfg(test)]\n#[cfg(feature = "x")]\n#[cfg(unix)]\nmod till_f_tests {\nuse rand::Rng;')


@pytest.mark.parametrize(
    ("name", "heading", "gate"),
    [
        ("till.go", "// Package till is not for go:build.\n", ""),
        ("till_linux_amd64.go", "", "linux && amd64"),
        ("till_linux.go", "//go:build a || b\n// +build a b\n", "(a || b) && linux"),
        ("till.go", "// +build a,!b c\n// +build d\n", "(a && !b || c) && d"),
    ],
)
def test_the_gate_of_a_go_file(name, heading, gate):
    assert gate_of(name, f"{heading}\npackage till\n".encode()) == gate


@pytest.mark.parametrize(
    "project",
    [
        'name = "Shop"',
        'name = "Shop"\n\n[extras]\nTest = "8dfed614-e22c-5e08-85e1-65c5234f0b40"\n\n[targets]\ntest = ["Test"]\n',
        'name = "Shop"\r\n[extras]\r\n[targets]\r\ntest = [\r\n]\r\n',
    ],
)
def test_julia_declares_the_standard_libraries_that_a_test_uses(project):
    changed = declaring({"Project.toml": project.encode()}, ".", {"Test", "Dates", "Shop"})
    table = parse_toml(changed["Project.toml"].decode())
    assert sorted(table["targets"]["test"]) == sorted(table["extras"]) == ["Dates", "Test"]
    assert table["extras"]["Dates"] == "ade2ca70-3891-5945-98fb-dc099432e06a"
    assert declaring(changed, ".", {"Test", "Dates"}) == {}


def test_julia_declares_them_in_the_tests_own_project_where_there_is_one():
    files = {"Project.toml": b'name = "Shop"', "test/Project.toml": b'[deps]\nTest = "x"'}
    changed = declaring(files, ".", {"Test", "SHA"})
    assert {path: list(parse_toml(text.decode())["deps"]) for path, text in changed.items()} == {
        "test/Project.toml": ["SHA", "Test"]
    }


@pytest.mark.parametrize(
    ("hook", "install"),
    [
        ("psf/black-pre-commit-mirror\n    rev: 25.1.0\n    hooks:\n      - id: black", "black==25.1.0"),
        (
            f"astral-sh/ruff-pre-commit\n    rev: {'1a' * 20}  # frozen: v0.9.2\n    hooks:\n    - id: ruff-format",
            "ruff==0.9.2",
        ),
        ("astral-sh/ruff-pre-commit\n    rev: v0.9.2\n    hooks:\n      - id: ruff-check", None),
    ],
)
def test_pythons_formatter_has_the_version_that_the_project_pins(hook, install):
    files = {".pre-commit-config.yaml": f"repos:\n  - repo: https://github.com/{hook}\n".encode()}
    formatter = Registry([]).language("python").exporter.formatter(files, "tests/test_a.py")
    assert (formatter and formatter.install.split()[-1]) == install
