"""How an option is declared. The plugin imports this package in every pytest run, so it must not import pydantic."""

import json
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Union, get_args, get_origin, get_type_hints

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import parsers

if TYPE_CHECKING:
    from pydantic import BaseModel as _Base

    from pytest_xrepotest.settings import Settings
else:
    _Base = object


class Group(Enum):
    """A command takes the groups of options that it needs. The values are the headings in the docs."""

    BENCHMARK = "Benchmark"
    TASKS = "Tasks"
    SELECTION = "Selection"
    PROMPTING = "Prompts"
    SAMPLING = "Sampling"
    CALLING = "Model calls"
    PRICES = "Prices"
    BUDGET = "Budget"
    AGENTS = "Agents"
    REPAIR = "Repair and gates"
    SANDBOX = "Sandbox"
    SCORING = "Scoring"
    FOLDERS = "Folders"
    #: A command asks for each of these by its name.
    OTHER = "Other"


@dataclass(frozen=True)
class Option:
    """An attribute of an `Options` class, which gives the option its name and its type."""

    default: object
    #: Stands for the value in the help. A switch has none.
    metavar: str
    help: str
    group: Group = Group.SCORING
    _: KW_ONLY
    #: Takes the text that was given, and the folder from which a relative path starts. It may raise `ValueError`.
    parse: Callable[[Any, Path], object] | None = None
    #: Without this, an option whose default is a tuple or a dict can be repeated, and `parse` takes a list.
    once: bool = False
    #: Whether a verdict can depend on the value, which then is a part of cache keys and fingerprints.
    decisive: bool = True
    #: The default in words, where the value itself would mislead.
    default_text: str = ""
    #: A page of the docs that says more.
    page: str = ""
    #: For a switch that can be on by default, the help of the flag that turns it off.
    negation: str = ""
    #: The name of a switch that this one turns on too, unless the user turned that off.
    implies: str = ""
    name: str = ""
    type: object = str

    @property
    def spelling(self) -> str:
        return self.name.replace("_", "-")

    @property
    def flag(self) -> str:
        return f"--xrepotest-{self.spelling}"

    @property
    def key(self) -> str:
        """Both the ini key and the parsed option's name."""
        return f"xrepotest_{self.name}"

    @property
    def repeated(self) -> bool:
        return isinstance(self.default, tuple | dict) and not self.once

    @property
    def is_for_judging(self) -> bool:
        return self.group in (Group.SANDBOX, Group.SCORING)

    def argparse_keywords(self) -> dict[str, Any]:
        default = f" (default: {self.default_text})" if self.default_text else ""
        shared = {"dest": self.key, "default": None, "help": f"{self.help}{default}".replace("%", "%%")}
        if self.type is bool:
            return {**shared, "action": "store_true"}
        return {**shared, "action": "append" if self.repeated else "store", "metavar": self.metavar}

    def negating_keywords(self) -> dict[str, Any]:
        return {"dest": self.key, "default": None, "action": "store_false", "help": self.negation}

    def parsed(self, given: Any, base: Path) -> Any:
        """`given` comes from a command line, an ini file or a TOML table. Relative paths start from `base`."""
        parse = self.parse or (parsers.path if self.type is Path else None)
        if self.repeated:
            given = list(map(str, given if isinstance(given, list) else [given]))
        elif parse:
            given = json.dumps(given) if isinstance(given, dict) else str(given)
        try:
            return parse(given, base) if parse else given
        except ValueError as error:
            raise UsageError(f"{self.flag} {str(error) or f'takes {self.metavar}'}") from error


#: Declares an option, in a way that a type checker accepts for an attribute of any type.
option: Callable[..., Any] = Option


class Limits:
    """Stands for pydantic's `Field(**limits)`. `check` raises `ValueError` for a value that is wrong all the same."""

    def __init__(self, check: Callable[[Any], object] = lambda value: None, **limits: Any) -> None:
        self._check, self._limits = check, limits

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import AfterValidator, Field

        return handler.generate_schema(Annotated[source, Field(**self._limits), AfterValidator(self._checked)])

    def _checked(self, value: object) -> object:
        self._check(value)
        return value


class Options(_Base):
    """A plain class whose attributes are options. `settings.py` makes a pydantic model of it when a run needs one."""

    declared: ClassVar[tuple[Option, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        options = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
        types = get_type_hints(cls) if options else {}
        for name, option in options.items():
            cls.declared += (replace(option, name=name, type=_bare(types[name])),)
            setattr(cls, name, option.default)

    def check(self, settings: "Settings") -> None:
        """Raise `UsageError` where these options do not go with the run's others."""


def _bare(annotation: Any) -> object:
    """A type without `| None`."""
    return get_args(annotation)[0] if get_origin(annotation) in (Union, UnionType) else annotation
