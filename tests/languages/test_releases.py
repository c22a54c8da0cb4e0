"""A release is laid out so that nothing is left for a package manager to choose."""

import json

import pytest

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.toml import parse_toml

LANGUAGE = Registry([]).language


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


def laid_out(name, own, needed=(), absent=(), *, installs=False):
    language, needed = LANGUAGE(name), {key: encoded(each) for key, each in dict(needed).items()}
    files = language.packaging.lay_out(encoded(own), needed, absent)
    assert bool(language.installer.projects(files, lambda folder: True)) == installs
    return {path: content.decode() for path, content in files.items()}


def test_go_vendors_the_needed_modules():
    own = {"go.mod": "module a.io/b\ngo 1.12\nrequire c.io/d/v2 v2.3.0\n", "go.sum": "", "tool/go.mod": "", "b.go": ""}
    needed = {
        "ignored": {"go.mod": "module c.io/d/v2\ngo 1.21.3\n", "d.go": "", "d_test.go": "", "in/e.go": ""},
        "old.io/f": {"f.go": "", "testdata/g.go": ""},
    }
    files = laid_out("go", own, needed)
    assert files.pop("go.mod") == "module a.io/b\n\ngo 1.16\n\nrequire c.io/d/v2 v2.0.0\nrequire old.io/f v0.0.0\n"
    assert files.pop("vendor/modules.txt").splitlines() == [
        *("# c.io/d/v2 v2.0.0", "## explicit; go 1.21", "c.io/d/v2", "c.io/d/v2/in"),
        *("# old.io/f v0.0.0", "## explicit; go 1.16", "old.io/f"),
    ]
    assert set(files) == {"b.go", "vendor/c.io/d/v2/d.go", "vendor/c.io/d/v2/in/e.go", "vendor/old.io/f/f.go"}


def test_a_crate_needs_its_lock_file_unless_it_goes_without_its_dependencies():
    manifest = '[package]\nname = "a"\n\n[[bench]]\nname = "b"\n\n[dev-dependencies.criterion]\nversion = "1"\n'
    own = {"Cargo.toml": manifest, "benches/b.rs": ""}
    assert laid_out("rust", own, absent=["criterion"]) == {"Cargo.toml": '[package]\nname = "a"\n\n'}
    assert "criterion" in laid_out("rust", {**own, "Cargo.lock": ""}, installs=True)["Cargo.toml"]
    with pytest.raises(ValueError, match=r"no Cargo\.lock"):
        laid_out("rust", own)


def test_php_autoloads_the_needed_packages():
    own = {
        "require": {"php": "^8", "psr/log": "^3"},
        "require-dev": {"a/b": "*"},
        "autoload": {"psr-4": {"A\\": "src"}},
    }
    needed = {"autoload": {"psr-4": {"A\\": ["lib"], "Psr\\": "src"}, "files": ["f.php"]}}
    files = laid_out(
        "php",
        {"composer.json": json.dumps(own)},
        {"log": {"composer.json": json.dumps(needed), "f.php": "", "tests/t.php": ""}},
    )
    namespaces = {"A\\": ["src", "third_party/log/lib"], "Psr\\": ["third_party/log/src"]}
    autoload = {"psr-4": namespaces, "files": ["third_party/log/f.php"]}
    assert json.loads(files.pop("composer.json")) == {"require": {"php": "^8"}, "autoload": autoload}
    assert list(files) == ["third_party/log/f.php"]


def test_ruby_puts_the_needed_gems_on_the_load_path():
    own = {"Gemfile": 'gem "pry"', "a.gemspec": "s.add_dependency 'b'", "lib/a.rb": ""}
    files = laid_out("ruby", own, {"b": {"lib/b.rb": "", "b.gemspec": "", "spec/b_spec.rb": ""}})
    assert '["lib", "third_party/b/lib"]' in files.pop("library.gemspec")
    assert set(files) == {"Gemfile", "lib/a.rb", "third_party/b/lib/b.rb"}


def test_ruby_specs_go_without_a_debugger():
    files = laid_out("ruby", {"spec/spec_helper.rb": "require 'pry'\nrequire 'pry-x'\n"}, absent=["pry"])
    assert files["spec/spec_helper.rb"] == "\nrequire 'pry-x'\n"


def test_ruby_tests_that_are_no_specs_get_their_framework_in_one_version():
    files = laid_out("ruby", {"test/a_test.rb": "require 'minitest/autorun'"}, installs=True)
    assert files["Gemfile"].endswith('gem "rspec"\ngem "minitest", "5.20.0"\n')


def test_python_installs_only_the_pinned_wheels():
    config = parse_toml(laid_out("python", {"a.py": ""}, {"b": {"b-1-py3-none-any.whl": ""}})["xrepotest.toml"])
    assert (config["install"], config["after_install"]) == (
        False,
        ["pip install --no-index --no-deps third_party/*.whl"],
    )


def test_a_standard_library_of_julia_gets_another_uuid():
    uuid = "ade2ca70-3891-5945-98fb-dc099432e06a"
    project = f'name = "Dates"\nuuid = "{uuid}"\n[extras]\nFuzz = "1"\n[targets]\ntest = ["Fuzz", "Test"]\n'
    found = parse_toml(laid_out("julia", {"Project.toml": project}, absent=["Fuzz"])["Project.toml"])
    assert (found["uuid"] != uuid, found["extras"], found["targets"]) == (True, {}, {"test": ["Test"]})
