"""The tests that could be exported, their names, and which of them are worth keeping."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_xrepotest.records import Task, Verdict

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
#: A file with such a name says nothing of its subject.
_PLAIN_FILES = ("__init__", "__main__", "lib", "mod", "main", "index")


@dataclass(frozen=True, eq=False)
class Candidate:
    task: Task
    verdict: Verdict

    @property
    def function(self) -> tuple[str, int, str]:
        return self.task.file_path, self.task.function_component.start_line, self.task.focal_code

    @cached_property
    def gains(self) -> frozenset[int | str]:
        """Lines and the ids of mutants."""
        gain = self.verdict.gain
        return frozenset((*(gain.new_lines or ()), *(gain.new_kills or ())) if gain else ())

    @property
    def label(self) -> str:
        """The function's name after that of its class or file, as in `i18n_activate`."""
        stem = self.task.file_path.rpartition("/")[2].partition(".")[0]
        holder = str(self.task.metadata.get("class_name") or "").rpartition("::")[2]
        owner = _words(holder or ("" if stem in _PLAIN_FILES else stem))
        own = _words(self.task.function_name) or ["operator"]
        repeats = {word.removesuffix("s") for word in owner} <= {word.removesuffix("s") for word in own}
        label = "_".join(own if repeats else [*owner, *own])
        return label if label[0].isalpha() else f"the_{label}"


def chosen(candidates: Iterable[Candidate], *, only_gains: bool) -> list[Candidate]:
    """Of each function's, which come best first: the best, or else a few that together add all that any adds."""
    by_function: dict[object, list[Candidate]] = {}
    for each in candidates:
        by_function.setdefault(each.function, []).append(each)
    return [each for own in by_function.values() for each in (_covering(own) if only_gains else own[:1])]


def _covering(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Each of them adds something that none of the others does."""
    kept: list[Candidate] = []
    missing = set().union(*(each.gains for each in candidates))
    while missing:
        kept.append(max(candidates, key=lambda each: len(each.gains & missing)))
        missing -= kept[-1].gains
    for each in list(kept):
        if not each.gains.difference(*(other.gains for other in kept if other is not each)):
            kept.remove(each)
    return kept


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", _WORD_START.sub("_", name).lower())
