"""Where a task's repository came from, and what it needs beyond its own manifests."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.text import decode
from pytest_xrepotest.store.toml import parse_toml

#: At the top of a repository.
SETUP_FILE = "xrepotest.toml"


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Package = Annotated[str, Field(pattern=r"^[a-z0-9][a-zA-Z0-9+.:=~/-]*$")]
_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
_Checked = TypeVar("_Checked", bound=BaseModel)


class Setup(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format_version: Literal[1] = 1
    #: Debian's.
    packages: Annotated[tuple[_Package, ...], BeforeValidator(_as_list)] = ()
    before_install: _Texts = ()
    #: Whether the language's package manager runs.
    install: bool = True
    after_install: _Texts = ()
    env: dict[_Variable, str] = {}
    #: Patterns of more files whose change renews the layer.
    watch: _Texts = ()
    #: Patterns of files that a build needs, though git ignores them or they look like secrets.
    keep_ignored: _Texts = ()


class Origin(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    path: str | None = None
    url: str | None = None
    commit: str | None = None
    #: The part of the repository that was crawled.
    subfolder: str = ""
    #: Takes the place of the repository's own file.
    setup: Setup | None = None
    #: Has all that the repository needs, so nothing is installed on it but `python_packages`.
    image: str | None = None
    #: Requirements as pip takes them. Where only some can be installed, the first must be among them.
    python_packages: tuple[Annotated[str, Field(pattern=r"^\w")], ...] = ()
    #: The repository is at `/workspace`, where a tool's tests look for it.
    at_workspace: bool = False


NO_ORIGIN = Origin()


def origin_in(record: Mapping[str, Any]) -> Origin:
    """Someone else's records may use the key for something else."""
    origin = record.get("origin")
    if not isinstance(origin, dict):
        return NO_ORIGIN
    return checked(Origin, {key: value for key, value in origin.items() if value is not None}, "origin")


def origin_of(task: Task) -> Origin:
    return origin_in(task.model_extra or {})


def own_setup(files: Files, repository: str) -> Setup:
    place, content = f"{repository}/{SETUP_FILE}", files.get(SETUP_FILE, b"")
    try:
        text = decode(content, "strict")
        return checked(Setup, parse_toml(text), place)
    except ValueError as error:
        raise UsageError(f"{place}: not valid TOML: {error}") from error


def checked(kind: type[_Checked], values: Mapping[str, Any], place: str) -> _Checked:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
        raise UsageError(f"{place}: {'; '.join(faults)}") from error
