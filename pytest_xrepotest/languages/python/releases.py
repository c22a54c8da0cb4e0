"""A source distribution becomes a project that installs its pinned wheels, and nothing else."""

from collections.abc import Collection, Mapping

from pytest_xrepotest.protocols import Files, Packaging

_WHEELS = "third_party"


def _lay_out(own: Files, needed: Mapping[str, Files], _absent: Collection[str]) -> Files:
    wheels = {f"{_WHEELS}/{name}": content for tree in needed.values() for name, content in tree.items()}
    config = "install = false\n"
    if wheels:
        config += f'after_install = ["pip install --no-index --no-deps {_WHEELS}/*.whl"]\nwatch = ["{_WHEELS}/*"]\n'
    return {**own, **wheels, "xrepotest.toml": config.encode()}


PACKAGING = Packaging(_lay_out, toolchain_version="3.13.5")
