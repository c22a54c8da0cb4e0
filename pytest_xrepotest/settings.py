"""The options of a run, checked. `options/core.py` declares them, and a benchmark can add its own."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from pytest_xrepotest.options import Options
from pytest_xrepotest.options.core import GateOptions, JudgingOptions, PromptOptions, RunOptions

if TYPE_CHECKING:
    from pytest_xrepotest.records import Usage

_Options = TypeVar("_Options", bound=Options)


def reads_prompts(model: str) -> bool:
    return model not in ("reference", "empty", "own-tests") and not model.startswith("replay:")


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Variables and headers can hold keys."""
        return (each for each in super().__repr_args__() if each[0] not in ("env", "header"))


@cache
def model_of(declaring: type) -> Any:
    """The pydantic model that checks the options of a plain `Options` class."""
    return type(declaring.__name__, (declaring, _Model), {})


class Judging(JudgingOptions, _Model):
    """All that a verdict depends on, besides the task, the test and the toolchain.

    The benchmarks' own options are its extra fields, which `Registry` has checked.
    """

    model_config = ConfigDict(extra="allow")

    #: Whether each extra field is decisive: it can change a verdict, and does not have its declared default.
    own_options: dict[str, bool] = Field(default={}, repr=False)

    def options(self, declaring: type[_Options]) -> _Options:
        """A benchmark's own options, with their types."""
        values = self.model_dump(include={option.name for option in declaring.declared})
        return cast(_Options, model_of(declaring)(**values))

    def decisive(self) -> dict[str, Any]:
        """The options that are a part of cache keys and fingerprints."""
        common = (option.name for option in JudgingOptions.declared if option.decisive)
        return self.model_dump(include={*common, *filter(self.own_options.get, self.own_options)})

    @model_validator(mode="after")
    def _refuse_unknown_options(self) -> "Judging":
        if unknown := (self.model_extra or {}).keys() - self.own_options.keys():
            raise ValueError(f"unknown option {min(unknown)!r}")
        return self

    @field_validator("image", "env")
    @classmethod
    def _in_lower_case(cls, by_scope: dict[str, Any]) -> dict[str, Any]:
        return {scope.lower(): value for scope, value in by_scope.items()}

    @model_validator(mode="before")
    @classmethod
    def _tool_turns_mutation_on(cls, values: Any) -> Any:
        return {**values, "mutation": True} if isinstance(values, dict) and values.get("mutation_tool") else values


class Gates(GateOptions, _Model):
    """What an item must reach beyond the outcome `passed`, in percent."""


class Prompting(PromptOptions, _Model):
    """What shapes a prompt."""

    @model_validator(mode="after")
    def _check_retrieval_options(self) -> "Prompting":
        if (self.context_size or self.top_k) and self.mode in ("standard", "file_context", "lsp_context", "sliced"):
            raise ValueError(f"--xrepotest-context-size and --xrepotest-top-k are for retrieval, not for {self.mode}")
        if self.embedder_api_base and not self.embedder:
            raise ValueError("--xrepotest-embedder-api-base needs the model's name in --xrepotest-embedder")
        return self

    @property
    def mode_folder(self) -> str:
        window = f"_ws{self.context_size}" if self.context_size else ""
        count = f"_k{self.top_k}" if self.top_k else ""
        return f"{self.mode}{window}{count}"


class Settings(RunOptions, Judging, Gates, Prompting):
    model_config = ConfigDict(extra="allow")

    model: str = Field(min_length=1)
    #: The names of the mode's and the model's folder, where they are not the usual ones.
    folders: tuple[str, str] | None = None
    #: Only the `xrepotest` command takes this, as XRepoTest's did. Other users can read a command line.
    api_key: SecretStr | None = None

    @model_validator(mode="before")
    @classmethod
    def _agents_need_room(cls, values: Any) -> Any:
        """Each agent has a container and builds in it, so fewer run at once."""
        is_agent = isinstance(values, dict) and str(values.get("model")).startswith("agent:")
        return {"concurrency": 4, **values} if is_agent else values

    @model_validator(mode="after")
    def _check_combinations(self) -> "Settings":
        if self.min_mutation and not self.mutation:
            raise ValueError("--xrepotest-min-mutation needs --xrepotest-mutation")
        if self.repair and not reads_prompts(self.model):
            raise ValueError(f"--xrepotest-repair needs a model that reads its prompt, and {self.model} does not")
        if self.shard and self.shard[0] > self.shard[1]:
            raise ValueError("--xrepotest-shard={}/{}: shards count from 1 up to their number".format(*self.shard))
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both --xrepotest-input-price and --xrepotest-output-price, or neither")
        for name, value in (("budget-cost", self.budget_cost), ("cached-input-price", self.cached_input_price)):
            if value is not None and self.input_price is None:
                raise ValueError(f"--xrepotest-{name} needs --xrepotest-input-price and --xrepotest-output-price")
        if reserved := sorted({"messages", "model", "n", "stream"} & self.extra_body.keys()):
            raise ValueError(f"--xrepotest-extra-body cannot set {', '.join(reserved)}")
        return self

    def cost(self, usage: "Usage") -> float | None:
        """In the prices' currency. Where a price is missing, what an agent reported, if it did."""
        lacks_a_price = usage.cached_tokens and self.cached_input_price is None and usage.reported_cost is not None
        if self.input_price is None or self.output_price is None or lacks_a_price or usage.is_unknown:
            return usage.reported_cost
        cached_price = self.input_price if self.cached_input_price is None else self.cached_input_price
        read = (usage.prompt_tokens - usage.cached_tokens) * self.input_price + usage.cached_tokens * cached_price
        return (read + usage.completion_tokens * self.output_price) / 1e6

    @property
    def judging(self) -> Judging:
        return Judging(**self.model_dump(include={*Judging.model_fields, *self.own_options}))

    @property
    def gates(self) -> Gates:
        return Gates(**self.model_dump(include=set(Gates.model_fields)))
