"""Adds a spec to a Ruby project, as its authors would."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from pytest_xrepotest.languages.kit.exporting import file_names, free_label
from pytest_xrepotest.languages.kit.manifests import below, inside, settings_above
from pytest_xrepotest.languages.ruby import own_tests
from pytest_xrepotest.languages.ruby.answers import as_placed
from pytest_xrepotest.languages.ruby.projects import Roots, specs_folder
from pytest_xrepotest.protocols import Addition, Exporter, Files, Focal, Formatter

_RELATIVE = re.compile(r"""^([ \t]*require_relative[ \t(]*["'])(?:\./)?""", re.MULTILINE)
_KNOWS_ITS_PLACE = re.compile(r"\b(__dir__|__FILE__)\b")
_STANDARD = re.compile(r"""^\s*(gem ["']standard["']|standard \()""", re.MULTILINE)
_FIRST_SPEC = "The project had no RSpec suite, so its own test command will not run the new specs. Run `rspec`."


def _additions(files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
    root, code, taken = Roots(files).of(focal.path), as_placed(code).rstrip(), file_names(files)
    top = specs_folder(files, root)
    specs = [path for path in files if path.startswith(f"{top}/") and path.endswith("_spec.rb")]
    name = free_label(label, lambda each: f"{each}_spec.rb" in taken) + "_spec.rb"
    beside = [] if _KNOWS_ITS_PLACE.search(code) else _folders_for(focal.path, specs)
    note = "" if specs or not own_tests.unit_tests(below(files, root)) else _FIRST_SPEC
    for folder in dict.fromkeys([*beside[:1], top]):
        way_back = posixpath.relpath(inside(root, "spec"), folder)
        moved = code if way_back == "." else _RELATIVE.sub(rf"\g<1>{way_back}/", code)
        path = inside(folder, name)
        tests = rf"^{re.escape(posixpath.relpath(path, root))}(::|\[)"
        yield Addition({path: f"{moved}\n".encode()}, tests, root, note=note)


def _folders_for(source: str, specs: list[str]) -> list[str]:
    """Those that have a spec of the file. The ones whose path is most like the file's come first."""
    own = posixpath.basename(source).removesuffix(".rb") + "_spec.rb"
    folders = sorted(posixpath.dirname(path) for path in specs if posixpath.basename(path) == own)
    return sorted(folders, key=lambda folder: len(set(folder.split("/")) ^ set(source.split("/"))))


def _formatter(files: Files, path: str) -> Formatter | None:
    gems = settings_above(files, path, "Gemfile", "Gemfile.lock")
    if settings_above(files, path, ".standard.yml") or _STANDARD.search(gems):
        return replace(_gem("standardrb", "--fix"), install="gem install --no-document standard")
    if settings_above(files, path, ".rubocop.yml"):
        return replace(_gem("rubocop", "-a"), packages=("rubocop",))
    return None


def _gem(program: str, option: str) -> Formatter:
    """It exits with 1 for an offence that it cannot mend."""
    start = f'PATH="$GEM_HOME/bin:$PATH" {program}'
    return Formatter(program, f'{start} {option} --cache false "$1"; [ $? -le 1 ]', f"{start} --version")


EXPORTER = Exporter(_additions, own_tests.run, _formatter)
