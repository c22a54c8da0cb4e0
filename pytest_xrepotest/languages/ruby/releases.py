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
    frameworks = ["rspec"] if any(path.endswith("_spec.rb") for path in own) else ["rspec", "minitest", "test-unit"]
    gems = "".join(f'gem "{name}"\n' for name in frameworks)
    return {
        **files,
        "Gemfile": f'source "https://rubygems.org"\n\ngemspec\n{gems}'.encode(),
        "library.gemspec": gemspec.substitute(load_path=load_path).encode(),
    }


PACKAGING = Packaging(_lay_out)
