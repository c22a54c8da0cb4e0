"""A Ruby release becomes a project that holds its dependencies, with a manifest that puts them on the load path."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template

from pytest_xrepotest.protocols import Files, Packaging
from pytest_xrepotest.store.trees import without

_COPIES = "third_party"
#: A release's own manifests name gems that nothing pins.
_MANIFEST = re.compile(r"(^|/)(Gemfile[^/]*|[^/]*\.gem(spec|file))$")
#: By what their tests require, in the versions that come with the image's Ruby.
_FRAMEWORKS = {b"minitest": '"minitest", "5.20.0"', b"test/unit": '"test-unit", "3.6.1"'}


def _lay_out(own: Files, needed: Mapping[str, Files], absent: Collection[str]) -> Files:
    copies = {
        f"{_COPIES}/{name}/{path}": content
        for name, tree in needed.items()
        for path, content in without(tree, "spec", "test", "features").items()
    }
    files = {path: content for path, content in {**own, **copies}.items() if not _MANIFEST.search(path)}
    for name in absent:
        loading = re.compile(rb"""(?m)^[ \t]*require ["']%s["']""" % re.escape(name).encode())
        files |= {path: loading.sub(b"", each) for path, each in files.items() if path.startswith("spec/")}
    load_path = json.dumps(["lib", *(f"{_COPIES}/{name}/lib" for name in sorted(needed))])
    gemspec = Template(Path(__file__).with_name("release.gemspec.in").read_text(encoding="utf-8"))
    gems = "".join(f"gem {each}\n" for each in ('"rspec"', *_other_frameworks(own)))
    return {
        **files,
        "Gemfile": f'source "https://rubygems.org"\n\ngemspec\n{gems}'.encode(),
        "library.gemspec": gemspec.substitute(load_path=load_path).encode(),
    }


def _other_frameworks(own: Files) -> list[str]:
    if any(path.endswith("_spec.rb") for path in own):
        return []
    tests = b"".join(own[path] for path in own if path.startswith("test/") and path.endswith(".rb"))
    return [gem for feature, gem in _FRAMEWORKS.items() if feature in tests]


PACKAGING = Packaging(_lay_out)
