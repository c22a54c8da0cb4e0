"""The options that pytest and the command share. `settings.py` has their types and defaults."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Option:
    name: str
    metavar: str
    help: str
    kind: Literal["value", "path", "switch", "repeated"] = "value"

    @property
    def flag(self) -> str:
        return f"--xrepotest-{self.name.replace('_', '-')}"

    @property
    def key(self) -> str:
        """Both the ini key and the parsed option's name."""
        return f"xrepotest_{self.name}"


LANG = Option("lang", "LANG", "languages, repeated or with commas; also --lang (default: all)", "repeated")
OPTIONS = (
    LANG,
    Option(
        "mode",
        "MODE",
        "standard, file_context, lsp_context, rag_bm25, rag_dense, sliced, or a plugin's "
        "(default: standard; sliced in equivalence and equivalence-code)",
    ),
    Option("context_size", "LINES", "the size of retrieved windows: 30, 50 (default) or 70"),
    Option("top_k", "N", "how many retrieved windows to show (default: all that are stored)"),
    Option("prompt_budget", "TOKENS", "drop context until a prompt fits this"),
    Option("embedder", "MODEL", "for rag_dense: a Hugging Face model or folder with ONNX weights, or an endpoint's"),
    Option("embedder_api_base", "URL", "an OpenAI-compatible endpoint that serves that model"),
    Option("language_server", "LANG=COMMAND", "for lsp_context: a server in the image, or none", "repeated"),
    Option("benchmark", "NAME", "unit (default), equivalence, equivalence-code, suite, suite-code or patch"),
    Option("tasks", "TASKS", "starter, official, a task file, or a folder of them", "path"),
    Option("repos", "DIR", "holds the repositories of a task file", "path"),
    Option("subset", "FILE", "run only the task ids that this file lists", "path"),
    Option("function", "NAME", "run only the tasks of this function, or of CLASS.METHOD", "repeated"),
    Option("limit", "N", "run a seeded sample of N tasks"),
    Option("seed", "N", "the seed of that sample (default: 0)"),
    Option("shard", "I/N", "run the Ith of N parts of the selected tasks, from 1"),
    Option("samples", "N", "answers for each task, for pass@k (default: 1)"),
    Option(
        "repair", "N", "send an answer that falls short back to the model, up to N times (default: 0; 2 in equivalence)"
    ),
    Option(
        "min_valid",
        "PERCENT",
        "start no further round once this share of the items passes (default: 100; 80 in equivalence)",
    ),
    Option(
        "out", "DIR", "root of responses/ and results/ (default: data; in a checkout of XRepoTest, its own)", "path"
    ),
    Option("html", "FILE", "also write a report of the results to this file", "path"),
    Option("label", "NAME", "names a variant of the model in folders and reports"),
    Option("cache", "DIR", "for answers and verdicts, or off (default: the user's cache folder)", "path"),
    Option("fresh", "", "ask the model again, and set aside the answers that are stored", "switch"),
    Option("api_base", "URL", "an OpenAI-compatible endpoint (default: OPENAI_BASE_URL)"),
    Option("api_key_file", "FILE", "holds the endpoint's key (default: OPENAI_API_KEY)", "path"),
    Option("concurrency", "N", "model calls in flight for the whole run (default: 20, or 4 agents)"),
    Option("temperature", "T", "default: 0, or 0.8 with several samples"),
    Option("max_tokens", "N", "limit on a reply, reasoning included (default: 32768)"),
    Option("reasoning_effort", "EFFORT", "passed to the endpoint as it is"),
    Option("extra_body", "JSON", "more request fields, as a JSON object"),
    Option("header", "NAME:VALUE", "an extra request header; may be repeated", "repeated"),
    Option("request_timeout", "S", "how long a reply may take (default: 3600)"),
    Option("retries", "N", "further attempts at a failed call (default: 6)"),
    Option("retry_delay", "S", "the wait after a first failure, doubled after each (default: 1)"),
    Option("delay", "S", "a pause after each call (default: 0)"),
    Option("agents", "FILE", "a TOML file that adds agents or changes the presets", "path"),
    Option("agent_timeout", "S", "limit on an agent's time for one task (default: 1800)"),
    Option("agent_turns", "N", "limit on its turns (default: 50)"),
    Option("agent_network", "NAME", "the Docker network on which its proxy reaches the provider (default: bridge)"),
    Option("input_price", "PRICE", "for a million prompt tokens"),
    Option("cached_input_price", "PRICE", "for a million that the provider had cached (default: as the others)"),
    Option("output_price", "PRICE", "for a million completion tokens"),
    Option("budget_tokens", "N", "start no call after this run has used N tokens"),
    Option("budget_cost", "AMOUNT", "start no call after this run has spent this much"),
    Option("sandbox", "KIND", "docker or local (default: docker where an engine answers)"),
    Option("image", "LANG[/REPO]=IMAGE", "run a language or one repository in this image", "repeated"),
    Option("env", "LANG[/REPO]:NAME=VALUE", "an environment variable for its builds and tests", "repeated"),
    Option("install_secret", "NAME|FILE", "a variable or a file that installing dependencies needs", "repeated"),
    Option("timeout", "S", "limit on a test's run time (default: 60; 900 in patch; 3600 in suite and suite-code)"),
    Option("build_timeout", "S", "limit on one build, or on installing dependencies (default: 900)"),
    Option("memory", "MIB", "limit on a sandbox's memory (default: 4096)"),
    Option("mutation", "", "also measure the mutation score", "switch"),
    Option("mutation_tool", "TOOL", "use this tool's mutants where it applies: cargo-mutants"),
    Option("reruns", "N", "run each passing test N more times, and report flaky ones"),
    Option("reference_trials", "N", "runs of a suite on the unchanged tool (default: 3)"),
    Option("mutant_workers", "N", "how many of one task's mutants a suite runs on at once (default: 1)"),
    Option("with_binary", "", "let an agent run the tool, which it cannot read", "switch"),
    Option("ground_truth_dir", "PLACE", "TestSuiteBench's tools: a folder or hf://REPO[@REVISION]", "path"),
    Option("reference_tests_dir", "PLACE", "its reference tests, likewise", "path"),
    Option("mutants_dir", "PLACE", "its mutants, likewise", "path"),
    Option("skipped_tests", "PATH", "its list of tests that do not count, a folder of such lists, or off", "path"),
    Option("skipped_mutants", "PATH", "the same for mutants", "path"),
    Option("image_tag", "TAG", "the tag of its images (default: task_cleanroom)"),
    Option("min_coverage", "PERCENT", "fail an item with less line coverage"),
    Option("min_branch_coverage", "PERCENT", "fail an item with less branch coverage (default: 0; 80 in equivalence)"),
    Option("min_mutation", "PERCENT", "fail an item with a lower mutation score"),
    Option("fail_under", "METRIC=VALUE", "let thresholds, not single items, decide the exit status", "repeated"),
)
