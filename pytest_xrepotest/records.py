"""The data on the way from a task to a verdict."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_serializer

TaskId = int | str
#: Of the prompt, response and result files.
FORMAT_VERSION = 1

_MAIN_COUNTS = ("prompt_tokens", "completion_tokens")
_FURTHER_COUNTS = ("cached_tokens", "reasoning_tokens", "estimated_tokens", "unreported")
_REWARD_FOR_COVERAGE = 0.05
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def tokens_for(byte_count: int) -> int:
    """No tokenizer fits every model. Code averages a little over three bytes a token, so this errs on the safe side."""
    return math.ceil(byte_count / 3)


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and UTF-8 does not."""
    return _LONE_SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Spell out whatever would steer a terminal or break an XML file."""
    plain = _COLOUR_CODE.sub("", encodable(text)).replace("\r\n", "\n")
    return _CONTROL_CHARACTER.sub(lambda found: ascii(found[0])[1:-1], plain)


def inert_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts as a formula does."""
    return re.sub(r"^(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])", "'", text)


def normal_id(raw: object) -> TaskId:
    """7, 7.0 and "7" are one id. Raise `ValueError` for what cannot be an id."""
    if isinstance(raw, str) and raw.strip():
        number = re.fullmatch(r"(-?[0-9]{1,30})(\.0+)?", raw.strip())
        return int(number[1]) if number else encodable(raw.strip())
    if type(raw) is int or (type(raw) is float and raw.is_integer()):
        return int(raw)
    raise ValueError("task_id is missing" if raw in (None, "") else f"task_id {raw!r} is no whole number or text")


def id_order(task_id: TaskId) -> tuple[bool, TaskId]:
    """Numbers sort before text."""
    return isinstance(task_id, str), task_id


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class FunctionComponent(_Record):
    model_config = ConfigDict(extra="allow")

    name: str = ""
    signature: str = ""
    start_line: int = 0
    end_line: int = 0


class Task(_Record):
    """One focal function, in XRepoTest's record format. Unknown keys are kept.

    Where a task is a tool or an issue, `function_name` is its name, and `focal_code` its specification or text.
    """

    model_config = ConfigDict(extra="allow")

    task_id: TaskId
    function_name: str = Field(min_length=1)
    file_path: str
    focal_code: str = Field(min_length=1)
    file_content: str = ""
    language: str
    function_component: FunctionComponent = FunctionComponent()
    metadata: dict[str, Any] = {}
    #: The repository comes with the task's image, as the official ones do.
    repository_in_image: bool = False
    # These are left out of every dump, so that they reach neither workers nor result files.
    reference_answer: str | None = Field(default=None, exclude=True, repr=False)
    repository_folder: Path | None = Field(default=None, exclude=True, repr=False)
    #: The task files that lie in that folder. They hold reference answers, so they stay out of its sandbox.
    hidden_files: tuple[Path, ...] = Field(default=(), exclude=True, repr=False)
    #: What judging needs and a model must not see, by name. Each is read when `Repositories.attachment` asks.
    attachments: Mapping[str, Callable[[], bytes]] = Field(default={}, exclude=True, repr=False)

    @property
    def repository(self) -> str:
        return self.file_path.partition("/")[0]

    @property
    def path_in_repository(self) -> str:
        return self.file_path.partition("/")[2]


class Prompt(_Record):
    system: str
    user: str


def tokens_in(prompt: Prompt) -> int:
    return tokens_for(len(f"{prompt.system}{prompt.user}".encode(errors="replace")))


class Usage(_Record):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    #: Of the prompt's tokens, those that the provider read from its cache.
    cached_tokens: int = 0
    #: Of the completion's.
    reasoning_tokens: int = 0
    #: Of all, those that no server reported and we worked out from the text, as after a broken stream.
    estimated_tokens: int = 0
    #: How many agents' sessions ended without saying what they used. The counts leave those out.
    unreported: int = 0
    #: What an agent says that it spent, in its provider's currency.
    reported_cost: float | None = None

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def is_unknown(self) -> bool:
        return bool(self.unreported) and not self.total_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [each.reported_cost for each in (self, other) if each.reported_cost is not None]
        counts = {name: getattr(self, name) + getattr(other, name) for name in (*_MAIN_COUNTS, *_FURTHER_COUNTS)}
        return Usage(reported_cost=round(sum(costs), 10) if costs else None, **counts)

    @field_validator(*_MAIN_COUNTS, mode="before")
    @classmethod
    def _read_unknown(cls, count: object) -> object:
        return 0 if count is None else count

    @model_serializer(mode="wrap")
    def _write_unknown_as_null(self, dump: Callable[["Usage"], dict[str, Any]]) -> dict[str, Any]:
        written = {name: value for name, value in dump(self).items() if value or name not in _FURTHER_COUNTS}
        return {**written, **dict.fromkeys(_MAIN_COUNTS)} if self.is_unknown else written


class AgentSession(_Record):
    ending: Literal["completed", "timeout", "max_turns", "crashed"]
    #: None where it was stopped.
    status: int | None = None
    seconds: float
    turns: int | None = None
    #: Its standard output and error.
    transcript: str = ""
    errors: str = ""


class Advice(_Record):
    """What a model is told about an answer that fell short."""

    text: str
    shows_mutants: bool = False


class Answer(_Record):
    """What a model replied to one prompt."""

    text: str
    #: Why the reply is short or empty through no fault of the harness.
    limit: Literal["truncated", "refused", "context_exceeded", "missing", "out_of_time", "out_of_turns"] | None = None
    #: `code` was already taken out of a reply. XRepoTest's processed files hold `either`, unmarked.
    #: An `archive` is a compressed tar file in base64. `files` are a repository's own tests, as JSON by their path.
    form: Literal["reply", "code", "either", "archive", "files"] = "reply"
    usage: Usage = Usage()
    served_model: str | None = None
    #: Request fields that the endpoint refused, and that the call went without.
    dropped_fields: tuple[str, ...] = ()
    #: The limit on its tokens, where the endpoint refused the one that was asked for.
    token_limit: int | None = None
    #: When it was paid for. None for an answer that cost nothing, and for one that version 0.1.0 stored.
    answered_at: datetime | None = None
    #: From 1. A later round's prompt had `feedback` added.
    round: int = 1
    feedback: str = ""
    #: Surviving mutants were shown on the way to it, so its mutation score is no blind measure.
    saw_mutants: bool = False
    session: AgentSession | None = None

    @field_validator("text", mode="before")
    @classmethod
    def _make_encodable(cls, text: object) -> object:
        return encodable(text) if isinstance(text, str) else text

    @property
    def is_reusable(self) -> bool:
        """A prompt that did not fit cost nothing, and may fit a server that was set up anew."""
        return self.limit != "context_exceeded"

    def dated(self, seconds: float) -> "Answer":
        """With this time, unless it has one."""
        paid = self.answered_at or datetime.fromtimestamp(int(seconds), timezone.utc)
        return self.model_copy(update={"answered_at": paid})


class Outcome(str, Enum):
    NO_CODE = "no_code"
    COMPILE_ERROR = "compile_error"
    NO_TESTS = "no_tests"
    FAILED = "failed"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    TAMPERED = "tampered"
    NOT_INVOKED = "not_invoked"
    NOT_COMPARED = "not_compared"
    FLAKY = "flaky"
    BAD_ARCHIVE = "bad_archive"
    BAD_REPORT = "bad_report"
    NOT_APPLIED = "not_applied"
    MISSED = "missed"
    WRONG = "wrong"
    ENSHRINED = "enshrined"
    READS_SOURCE = "reads_source"
    PASSED = "passed"
    NO_OWN_TEST = "no_own_test"
    HARNESS_ERROR = "harness_error"

    def __str__(self) -> str:
        return self.value


class Coverage(_Record):
    """The focal function's executable lines, numbered from 1 within the file."""

    covered: tuple[int, ...]
    missed: tuple[int, ...]
    #: Jumps from line to line, where the language's tool measures them. A target below 0 leaves the function.
    covered_branches: tuple[tuple[int, int], ...] | None = None
    missed_branches: tuple[tuple[int, int], ...] | None = None

    @property
    def branch_percent(self) -> float | None:
        """A function without branches has them all covered as soon as it runs."""
        if self.covered_branches is None or self.missed_branches is None:
            return None
        total = len(self.covered_branches) + len(self.missed_branches)
        if total:
            return 100 * len(self.covered_branches) / total
        return 100.0 if self.covered else 0.0

    @property
    def total_lines(self) -> int:
        return len(self.covered) + len(self.missed)

    @property
    def percent(self) -> float:
        return 100 * len(self.covered) / self.total_lines if self.total_lines else 0.0


class Fate(str, Enum):
    """What became of one mutant. The first three are kills."""

    ASSERTION = "assertion"
    CRASH = "crash"
    TIMEOUT = "timeout"
    SURVIVED = "survived"
    UNREACHED = "unreached"

    @property
    def is_kill(self) -> bool:
        return self not in (Fate.SURVIVED, Fate.UNREACHED)


class MutantResult(_Record):
    id: str
    operator: str
    line: int
    fate: Fate
    #: Kept for survivors only.
    diff: str = ""


class MutationResult(_Record):
    mutants: tuple[MutantResult, ...]
    #: How many more did not build. They count on neither side of the score.
    unviable: int = 0
    #: Why a passing test earned no kills, if it did not get the chance.
    note: str = ""
    #: The test fails on a rewrite that keeps the function's behaviour, and passes without it.
    brittle: bool = False

    @property
    def killed(self) -> int:
        return sum(mutant.fate.is_kill for mutant in self.mutants)

    @property
    def percent(self) -> float:
        return 100 * self.killed / len(self.mutants) if self.mutants else 0.0

    def count(self, fate: Fate) -> int:
        return sum(mutant.fate is fate for mutant in self.mutants)


class Gain(_Record):
    """What a test adds to the repository's own tests of its function. What was not measured is None."""

    own_coverage: Coverage | None = None
    own_mutation: MutationResult | None = None
    new_lines: tuple[int, ...] | None = None
    #: The ids of mutants.
    new_kills: tuple[str, ...] | None = None
    #: Why nothing was measured.
    fault: str = ""

    @property
    def missed_lines(self) -> set[int]:
        """Those that the own tests miss. A test that is built with more features can find more lines."""
        return {*(self.own_coverage.missed if self.own_coverage else ()), *(self.new_lines or ())}

    @property
    def survivors(self) -> list[MutantResult]:
        """The mutants that the own tests miss."""
        return [each for each in self.own_mutation.mutants if not each.fate.is_kill] if self.own_mutation else []

    @property
    def open_lines(self) -> list[int]:
        """Those that this test misses too."""
        return sorted(self.missed_lines.difference(self.new_lines or ()))

    @property
    def open_mutants(self) -> list[MutantResult]:
        return [each for each in self.survivors if each.id not in (self.new_kills or ())]

    @property
    def count(self) -> int:
        return len(self.new_lines or ()) + len(self.new_kills or ())

    @property
    def percent(self) -> float | None:
        """Of the lines and mutants that the own tests miss. None if there are none."""
        missed = len(self.missed_lines) + len(self.survivors)
        return 100 * self.count / missed if missed else None


class HumanBaseline(_Record):
    """How a library's own tests do on one of its functions."""

    lines: int = Field(ge=1)
    covered: int = Field(ge=0)
    #: Those that build.
    mutants: int = Field(ge=1)
    killed: int = Field(ge=0)

    @property
    def line_coverage(self) -> float:
        return 100 * self.covered / self.lines

    @property
    def mutation_score(self) -> float:
        return 100 * self.killed / self.mutants


class Flag(str, Enum):
    """Something about a passing test that its outcome does not show."""

    NO_ASSERTION = "no_assertion"
    COPIED_ORACLE = "copied_oracle"
    BRITTLE = "brittle"

    def __str__(self) -> str:
        return self.value


class Verdict(_Record):
    """How one answer fared."""

    outcome: Outcome
    #: One line on why.
    reason: str = ""
    #: The code that was taken out of the reply.
    test: str = ""
    log: str = ""
    compiled: bool = False
    #: The focal function was entered at run time.
    invoked: bool = False
    #: The paper's weaker check: the function's name occurs in a call.
    statically_invoked: bool = False
    coverage: Coverage | None = None
    #: Measures that this environment cannot take, such as `line_coverage`.
    unmeasured: tuple[str, ...] = ()
    mutation: MutationResult | None = None
    gain: Gain | None = None
    #: Set by a benchmark whose answers are tests, if it measures no coverage. To pass is then not enough for a reward.
    is_of_tests: bool = False
    #: No mutant of the function builds, so the task has no mutation score, whatever the answer.
    lacks_mutants: bool = False
    #: Whether a passing test failed when run again; None when it ran once.
    flaky: bool | None = None
    flags: tuple[Flag, ...] = ()
    #: For a `harness_error`: the repository, if it cannot even run a control test.
    unrunnable: str | None = None
    #: What only one benchmark measures, as JSON values. Its page in the docs lists the keys.
    details: dict[str, Any] = {}

    @field_validator("reason", "log", mode="before")
    @classmethod
    def _make_printable(cls, text: object) -> object:
        return printable(text) if isinstance(text, str) else text

    @property
    def counts(self) -> bool:
        """Whether it enters the rates."""
        return self.outcome not in (Outcome.HARNESS_ERROR, Outcome.NO_OWN_TEST)

    @property
    def tests_passed(self) -> bool:
        """The paper's "pass": true whether or not the focal function was entered."""
        return self.outcome in (Outcome.PASSED, Outcome.NOT_INVOKED)

    @property
    def line_coverage(self) -> float:
        """In percent."""
        return self.coverage.percent if self.coverage else 0.0

    @property
    def branch_coverage(self) -> float:
        """In percent. It is 0 where branches are not measured."""
        return (self.coverage and self.coverage.branch_percent) or 0.0

    @property
    def mutation_score(self) -> float:
        """In percent."""
        return self.mutation.percent if self.mutation else 0.0

    @property
    def reward(self) -> float | None:
        """From 0 to 1, for training. None if the verdict does not count. `docs/verdicts.md` gives the reasons."""
        if not self.counts:
            return None
        if self.outcome is not Outcome.PASSED or self.flaky or self.flags:
            return 0.0
        covered = self.coverage.percent / 100 if self.coverage else 1.0
        if self.mutation is None:
            is_a_test = self.is_of_tests or self.coverage is not None or bool(self.unmeasured)
            return _REWARD_FOR_COVERAGE * covered if is_a_test else 1.0
        # A bare call kills the mutants that crash or hang, so they count on neither side.
        caught = self.mutation.count(Fate.ASSERTION)
        catchable = caught + len(self.mutation.mutants) - self.mutation.killed
        if not catchable:
            return covered
        return _REWARD_FOR_COVERAGE * covered + (1 - _REWARD_FOR_COVERAGE) * caught / catchable
