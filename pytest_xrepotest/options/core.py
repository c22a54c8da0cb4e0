"""The options that every benchmark has. Flags, ini keys, help, settings and the table in the docs come from here."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pytest_xrepotest.options import Group, Limits, Options, option, parsers

DEFAULT_BENCHMARK = "unit"


def _no_fraction(percent: float) -> None:
    if 0 < percent < 1:
        raise ValueError(f"this is in percent, so write {100 * percent:g}")


def _is_window_size(lines: int) -> None:
    if lines not in (30, 50, 70):
        raise ValueError("input should be 30, 50 or 70")


Seconds = Annotated[float, Limits(gt=0, le=86400)]
Count = Annotated[int, Limits(ge=1)]
Natural = Annotated[int, Limits(ge=0)]
Amount = Annotated[float, Limits(ge=0, allow_inf_nan=False)]
Percent = Annotated[float, Limits(ge=0, le=100)]
#: R2E takes these as fractions, so a value under 1 is taken for a mistake.
Share = Annotated[float, Limits(_no_fraction, ge=0, le=100)]


class JudgingOptions(Options):
    benchmark: str = option(DEFAULT_BENCHMARK, "NAME", "{benchmarks}", Group.BENCHMARK)
    timeout: Seconds = option(60.0, "SECONDS", "the limit on a test's run time", Group.SANDBOX)
    build_timeout: Seconds = option(900.0, "SECONDS", "the limit on one build or install", Group.SANDBOX)
    memory: Annotated[int, Limits(ge=256)] = option(4096, "MIB", "a sandbox's memory, builds included", Group.SANDBOX)
    mutation: bool = option(False, "", "also measure the mutation score", page="mutation.md", negation="run no mutants")
    mutation_tool: str | None = option(None, "TOOL", "use this tool's mutants where it applies: cargo-mutants")
    reruns: Natural = option(0, "N", "run each passing test N more times, and list the flaky ones")
    # A verdict's toolchain already stands for these four, so they are not decisive.
    sandbox: Literal["docker", "apptainer", "local"] | None = option(
        None,
        "KIND",
        "docker, apptainer or local",
        Group.SANDBOX,
        decisive=False,
        default_text="docker, if an engine answers",
    )
    image: dict[str, str] = option(
        {},
        "LANG[/REPO]=IMAGE",
        "run a language or one repository in this image",
        Group.TASKS,
        parse=parsers.images,
        decisive=False,
    )
    env: dict[str, dict[str, str]] = option(
        {},
        "LANG[/REPO]:NAME=VALUE",
        "an environment variable that builds and tests can read",
        Group.SANDBOX,
        parse=parsers.variables,
        decisive=False,
    )
    install_secret: tuple[str, ...] = option(
        (),
        "NAME|FILE",
        "a variable or a file that installing dependencies needs",
        Group.SANDBOX,
        parse=parsers.secrets,
        decisive=False,
    )


class GateOptions(Options):
    min_coverage: Percent = option(0.0, "PERCENT", "fail an item with less line coverage", Group.REPAIR)
    min_branch_coverage: Share = option(0.0, "PERCENT", "fail an item with less branch coverage", Group.REPAIR)
    min_mutation: Percent = option(0.0, "PERCENT", "fail an item with a lower mutation score", Group.REPAIR)
    min_gain: Percent = option(
        0.0, "PERCENT", "fail an item that catches less of what the own tests miss", Group.REPAIR, page="gain.md"
    )


class PromptOptions(Options):
    mode: str = option(
        "standard",
        "MODE",
        "standard, file_context, lsp_context, rag_bm25, rag_dense, sliced, or a plugin's",
        Group.PROMPTING,
    )
    context_size: Annotated[int, Limits(_is_window_size)] | None = option(
        None, "LINES", "the size of a retrieved window: 30, 50 or 70", Group.PROMPTING, default_text="50"
    )
    top_k: Count | None = option(None, "N", "how many retrieved windows to show", Group.PROMPTING, default_text="all")
    prompt_budget: Count | None = option(None, "TOKENS", "drop context until a prompt fits this", Group.PROMPTING)
    embedder: str | None = option(
        None,
        "MODEL",
        "for rag_dense: a Hugging Face model, a folder with ONNX weights, or an endpoint's model",
        Group.PROMPTING,
        default_text="Xenova/all-MiniLM-L6-v2",
    )
    embedder_api_base: str | None = option(None, "URL", "an endpoint that serves the embedder", Group.PROMPTING)
    language_server: tuple[tuple[str, str], ...] = option(
        (), "LANG=COMMAND", "for lsp_context: a server in the image, or none", Group.PROMPTING, parse=parsers.servers
    )


class RunOptions(Options):
    tasks: str = option(
        "starter", "TASKS", "starter, core, official, a task file, or a folder", Group.TASKS, parse=parsers.tasks
    )
    repos: Path | None = option(None, "DIR", "holds the repositories of a task file, and is only read", Group.TASKS)

    subset: Path | None = option(
        None, "FILE", "run only the task ids that this file lists, or `hard` of core", Group.SELECTION
    )
    function: tuple[str, ...] = option((), "NAME", "run only this function, or CLASS.METHOD", Group.SELECTION)
    limit: Count | None = option(None, "N", "run N tasks, drawn at random", Group.SELECTION)
    seed: int = option(0, "N", "the seed of that draw", Group.SELECTION)
    shard: tuple[Count, Count] | None = option(
        None, "I/N", "run the Ith of N parts, from 1", Group.SELECTION, parse=parsers.shard, page="scaling.md#shards"
    )

    samples: Count = option(1, "N", "answers for each task, for pass@k", Group.SAMPLING)
    label: str | None = option(None, "NAME", "names a variant, with a folder and answers of its own", Group.SAMPLING)
    temperature: Amount | None = option(
        None, "T", "how freely to sample", Group.SAMPLING, default_text="0, or 0.8 with samples"
    )
    max_tokens: Count = option(32768, "N", "the limit on a reply, reasoning included", Group.SAMPLING)
    reasoning_effort: str | None = option(None, "EFFORT", "is passed to the endpoint as it is", Group.SAMPLING)
    extra_body: dict[str, Any] = option(
        {}, "JSON", "more request fields; null removes one of ours", Group.SAMPLING, parse=parsers.json, once=True
    )

    api_base: str | None = option(None, "URL", "the model's endpoint", Group.CALLING, default_text="OPENAI_BASE_URL")
    api_key_file: Path | None = option(None, "FILE", "the endpoint's key", Group.CALLING, default_text="OPENAI_API_KEY")
    header: dict[str, str] = option({}, "NAME:VALUE", "an extra request header", Group.CALLING, parse=parsers.headers)
    concurrency: Count = option(20, "N", "calls in flight, whatever -n is; agents default to 4", Group.CALLING)
    request_timeout: Seconds = option(3600.0, "SECONDS", "how long a reply may take", Group.CALLING)
    retries: Natural = option(6, "N", "further attempts at a failed call", Group.CALLING)
    retry_delay: Amount = option(1.0, "SECONDS", "the longest first wait, doubled at each retry", Group.CALLING)
    delay: Amount = option(0.0, "SECONDS", "a pause after each call", Group.CALLING)

    input_price: Amount | None = option(None, "PRICE", "for a million prompt tokens, in any currency", Group.PRICES)
    cached_input_price: Amount | None = option(
        None, "PRICE", "for a million that the provider had cached", Group.PRICES, default_text="the input price"
    )
    output_price: Amount | None = option(None, "PRICE", "for a million completion tokens", Group.PRICES)
    budget_tokens: Count | None = option(None, "N", "start no call after this run has used N tokens", Group.BUDGET)
    budget_cost: Amount | None = option(None, "AMOUNT", "start no call after this run has spent this", Group.BUDGET)
    fresh: bool = option(
        False, "", "ask again, and set stored answers aside", Group.BUDGET, page="results.md#paid-answers"
    )

    agents: Path | None = option(None, "FILE", "adds agents or changes the presets", Group.AGENTS, page="agents.md")
    agent_timeout: Seconds = option(1800.0, "SECONDS", "the limit on an agent's time for one task", Group.AGENTS)
    agent_turns: Count = option(50, "N", "the limit on its turns", Group.AGENTS)
    agent_network: str = option("bridge", "NAME", "the Docker network from its proxy to the provider", Group.AGENTS)

    repair: Annotated[int, Limits(ge=0, le=100)] = option(
        0, "N", "send an answer that falls short back to the model, up to N times", Group.REPAIR, page="repair.md"
    )
    min_valid: Share = option(100.0, "PERCENT", "stop repairing once this share of the items passes", Group.REPAIR)
    fail_under: dict[str, Percent] = option(
        {}, "METRIC=VALUE", "let thresholds, not single items, decide the exit status", parse=parsers.thresholds
    )

    out: Path = option(Path("data"), "DIR", "the root of responses/ and results/", Group.FOLDERS)
    cache: Path | None = option(
        None,
        "DIR",
        "for answers and verdicts, or off",
        Group.FOLDERS,
        parse=parsers.cache,
        default_text="XREPOTEST_HOME",
    )
    lang: tuple[str, ...] = option(
        (), "LANG", "languages, with commas; also --lang", Group.OTHER, parse=parsers.languages, default_text="all"
    )
    html: Path | None = option(None, "FILE", "also write a report to this file", Group.OTHER, page="reports.md")


CORE: tuple[type[Options], ...] = (JudgingOptions, GateOptions, PromptOptions, RunOptions)
