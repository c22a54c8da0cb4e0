"""The options of a run, checked. Their help texts are in `options/`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

if TYPE_CHECKING:
    from pytest_xrepotest.records import Usage

_Seconds = Annotated[float, Field(gt=0, le=86400)]
_Percent = Annotated[float, Field(ge=0, le=100)]
_Count = Annotated[int, Field(ge=1)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _as_number(value: object) -> object:
    return int(value) if value in ("30", "50", "70") or (isinstance(value, float) and value.is_integer()) else value


def _no_fraction(percent: float) -> float:
    if 0 < percent < 1:
        raise ValueError(f"this is in percent, so write {100 * percent:g}")
    return percent


#: R2E takes these as fractions.
_Share = Annotated[_Percent, AfterValidator(_no_fraction)]


def reads_prompts(model: str) -> bool:
    return model not in ("reference", "empty", "own-tests") and not model.startswith("replay:")


class Judging(BaseModel):
    """All that a verdict depends on, besides the task, the test and the toolchain."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    benchmark: str = "unit"
    sandbox: Literal["docker", "local"] | None = None
    timeout: _Seconds = 60.0
    build_timeout: _Seconds = 900.0
    #: In MiB.
    memory: Annotated[int, Field(ge=256)] = 4096
    mutation: bool = False
    mutation_tool: str | None = None
    reruns: Annotated[int, Field(ge=0)] = 0
    #: Only the `suite` benchmark has them.
    reference_trials: Annotated[int, Field(ge=1, le=100)] | None = None
    mutant_workers: Annotated[int, Field(ge=1, le=256)] = 1
    #: Both are by `language` or `language/repository`.
    image: dict[str, str] = {}
    env: dict[str, dict[str, str]] = Field(default={}, repr=False)
    #: Names of variables and files, never their content.
    install_secret: tuple[str, ...] = ()

    def decisive(self) -> dict[str, Any]:
        """Without what a verdict's toolchain already stands for, and what only changes its speed."""
        left_out = {"sandbox", "image", "env", "install_secret", "mutant_workers"}
        unused = {"reference_trials"} if self.reference_trials is None else set()
        return self.model_dump(include=set(Judging.model_fields) - left_out - unused)

    @field_validator("image", "env")
    @classmethod
    def _in_lower_case(cls, by_scope: dict[str, Any]) -> dict[str, Any]:
        return {scope.lower(): value for scope, value in by_scope.items()}

    @model_validator(mode="before")
    @classmethod
    def _tool_turns_mutation_on(cls, values: Any) -> Any:
        return {**values, "mutation": True} if isinstance(values, dict) and values.get("mutation_tool") else values


class Gates(BaseModel):
    """What an item must reach beyond the outcome `passed`, in percent."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min_coverage: _Percent = 0.0
    min_branch_coverage: _Share = 0.0
    min_mutation: _Percent = 0.0


class Prompting(BaseModel):
    """What shapes a prompt."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mode: str = "standard"
    #: The lines in a retrieved window.
    context_size: Annotated[Literal[30, 50, 70] | None, BeforeValidator(_as_number)] = None
    top_k: _Count | None = None
    #: In tokens.
    prompt_budget: _Count | None = None
    embedder: str | None = None
    embedder_api_base: str | None = None
    #: Shell commands by language.
    language_server: tuple[tuple[str, str], ...] = ()

    @model_validator(mode="after")
    def _check_retrieval_options(self) -> "Prompting":
        if (self.context_size or self.top_k) and self.mode in ("standard", "file_context", "lsp_context", "sliced"):
            raise ValueError(f"--xrepotest-context-size and --xrepotest-top-k are for retrieval, not for {self.mode}")
        if self.embedder_api_base and not self.embedder:
            raise ValueError("--xrepotest-embedder-api-base needs the model's name in --xrepotest-embedder")
        return self

    @property
    def mode_folder(self) -> str:
        return (
            self.mode + (f"_ws{self.context_size}" * bool(self.context_size)) + (f"_k{self.top_k}" * bool(self.top_k))
        )


class Settings(Judging, Gates, Prompting):
    model: str = Field(min_length=1)
    lang: tuple[str, ...] = ()
    tasks: str = "starter"
    repos: Path | None = None
    out: Path = Path("data")
    label: str | None = None
    html: Path | None = None
    #: None turns the cache off.
    cache: Path | None = None
    #: Ask again, even where an answer is stored.
    fresh: bool = False

    limit: _Count | None = None
    seed: int = 0
    #: Which of how many, from 1.
    shard: tuple[_Count, _Count] | None = None
    subset: Path | None = None
    function: tuple[str, ...] = ()
    samples: _Count = 1
    repair: Annotated[int, Field(ge=0, le=100)] = 0
    #: No further round starts once this share of the items has met the gates.
    min_valid: _Share = 100.0
    #: The names of the mode's and the model's folder, where they are not the usual ones.
    folders: tuple[str, str] | None = None
    fail_under: dict[str, _Percent] = {}

    api_base: str | None = None
    api_key_file: Path | None = None
    #: Only the `xrepotest` command takes this, as XRepoTest's did. Other users can read a command line.
    api_key: SecretStr | None = None
    concurrency: _Count = 20
    temperature: _Amount | None = None
    max_tokens: _Count = 32768
    reasoning_effort: str | None = None
    extra_body: dict[str, Any] = {}
    header: dict[str, str] = Field(default={}, repr=False)
    request_timeout: _Seconds = 3600.0
    retries: Annotated[int, Field(ge=0)] = 6
    retry_delay: _Amount = 1.0
    delay: _Amount = 0.0

    #: TestSuiteBench's datasets, each a folder or `hf://REPOSITORY[@REVISION]`.
    ground_truth_dir: str | None = None
    reference_tests_dir: str | None = None
    mutants_dir: str | None = None
    #: Each a file, a folder with one for each task, or `off`.
    skipped_tests: str | None = None
    skipped_mutants: str | None = None
    image_tag: Annotated[str, Field(pattern=r"^\w[\w.-]*$")] = "task_cleanroom"
    with_binary: bool = False

    agents: Path | None = None
    agent_timeout: _Seconds = 1800.0
    agent_turns: _Count = 50
    agent_network: str = "bridge"

    #: For a million tokens.
    input_price: _Amount | None = None
    cached_input_price: _Amount | None = None
    output_price: _Amount | None = None
    budget_tokens: _Count | None = None
    budget_cost: _Amount | None = None

    @model_validator(mode="before")
    @classmethod
    def _agents_need_room(cls, values: Any) -> Any:
        """Each has a container and builds in it."""
        is_agent = isinstance(values, dict) and str(values.get("model")).startswith("agent:")
        return {"concurrency": 4, **values} if is_agent else values

    @model_validator(mode="after")
    def _check_combinations(self) -> "Settings":
        if self.min_mutation and not self.mutation:
            raise ValueError("--xrepotest-min-mutation needs --xrepotest-mutation")
        if self.repair and not reads_prompts(self.model):
            raise ValueError(f"--xrepotest-repair needs a model that reads its prompt, and {self.model} does not")
        if self.with_binary and not (self.model.startswith("agent:") and self.benchmark.startswith("suite")):
            raise ValueError("--xrepotest-with-binary is for an agent in the benchmark suite or suite-code")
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
        return Judging(**self.model_dump(include=set(Judging.model_fields)))

    @property
    def gates(self) -> Gates:
        return Gates(**self.model_dump(include=set(Gates.model_fields)))
