"""A package's crates, and the features to build them with."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, upwards
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.protocols import Files

_SELECTORS = {"bin": "--bin", "example": "--example", "test": "--test", "bench": "--bench"}


@dataclass(frozen=True)
class Target:
    """One crate of a package, with one choice of features."""

    package_folder: str
    root_file: str
    #: Cargo's option that chooses the crate.
    selector: str
    features: frozenset[str] = frozenset()
    has_defaults: bool = True

    @property
    def options(self) -> tuple[str, ...]:
        features = [f"--features={','.join(sorted(self.features))}"] if self.features else []
        return self.selector, *features, *(() if self.has_defaults else ("--no-default-features",))

    def plus(self, features: Iterable[str]) -> "Target":
        return replace(self, features=self.features.union(features))

    def with_features_of(self, other: "Target") -> "Target":
        return replace(self.plus(other.features), has_defaults=other.has_defaults)


class Package:
    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self.folder: str = posixpath.dirname(metadata["manifest_path"])
        self._features: Mapping[str, list[str]] = metadata["features"]
        crates = (crate for crate in metadata["targets"] if crate["kind"] != ["custom-build"])
        ordered = sorted(crates, key=lambda crate: (crate["kind"][0] in _SELECTORS, crate["kind"]))
        self.targets = [self._target(crate) for crate in ordered]
        #: The targets that `cargo test` runs.
        self.tested = [self._target(crate) for crate in ordered if crate.get("test")]

    def holding(self, file: str) -> list[Target]:
        """The targets that may hold a file, likeliest first."""
        roots = [each for each in self.targets if each.root_file == file]
        near = [each for each in self.targets if file.startswith(posixpath.dirname(each.root_file) + "/")]
        return roots or near or self.targets

    def choices(self, file: str, mentioned: Sequence[str], builds: Callable[[Target], bool]) -> Iterator[Target]:
        """Ways to have a function compiled, with the default features first. Its conditions mention some features."""
        targets = self.holding(file)
        named = [name for name in dict.fromkeys(mentioned) if name in self._features]
        # A macro can hide a condition, but features are often named after the module that they switch on.
        modules = file.removeprefix(self.folder).removesuffix(".rs").split("/")
        likely = [*named, *(name for name in (*modules, "full") if name in self._features)]
        yield from (each.plus(features) for features in ([], named, *zip(likely)) for each in targets)
        if self._features:
            bare = [replace(each, has_defaults=False) for each in targets]
            yield from (each.plus(features) for features in (*zip(named), named) for each in bare if features)
            yield from (self.widest(each, builds) for each in targets)
            yield from (each.plus([name]) for name in sorted(self._features) for each in targets)
            yield from bare

    def widest(self, target: Target, builds: Callable[[Target], bool]) -> Target:
        """Adds every other feature that builds. Of two that exclude each other, the first by name is taken."""

        def joined(base: Target, names: Sequence[str]) -> Target:
            if not names or builds(base.plus(names)):
                return base.plus(names)
            half = len(names) // 2
            return joined(joined(base, names[:half]), names[half:]) if half else base

        return joined(target, sorted(self._features.keys() - self._enabled(target)))

    def _enabled(self, target: Target) -> set[str]:
        enabled = [*target.features, *(["default"] if target.has_defaults else [])]
        for name in enabled:
            enabled += {each.partition("/")[0] for each in self._features.get(name, ())}.difference(enabled)
        return set(enabled)

    def _target(self, crate: Mapping[str, Any]) -> Target:
        option = _SELECTORS.get(crate["kind"][0])
        selector = f"{option}={crate['name']}" if option else "--lib"
        required = frozenset(crate.get("required-features", ()))
        return Target(self.folder, posixpath.normpath(crate["src_path"]), selector, required)


def manifest_folders(files: Files) -> list[str]:
    """The folders with a Cargo.toml, except those of tests, examples and vendored crates."""
    return [each for each in folders_with(files, "Cargo.toml") if role_of(f"{each}/", None) == "code"]


def outermost(files: Files) -> list[str]:
    """The packages and workspaces that lie in no other."""
    folders = manifest_folders(files)
    return [each for each in folders if not set(folders).intersection(upwards(each)) - {each}] or ["."]
