"""Takes the test out of a model's reply. Nothing in it is ever mended."""

import itertools
import re
import textwrap

from pytest_xrepotest.benchmarks.replies import CLOSES_CODE, Block, split, without_reasoning
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Answer, Task

_CONTINUES_BLOCK = re.compile(r"\s*$|(    |\t)(?!\s*[-*] )")


def extract_test(answer: Answer, task: Task, language: Language) -> str | None:
    reply = answer.text.removeprefix("\ufeff").replace("\r\n", "\n")
    if answer.form == "code" or (answer.form == "either" and _is_bare_code(reply, language)):
        return reply if reply.strip() else None
    blocks, prose = split(without_reasoning(reply))
    fenced = [block for block in blocks if block.tag in ("", *language.fence_tags) and block.code.strip()]
    if not any(language.defines_tests(block.code) for block in fenced):
        strays = (block for block in blocks if block.tag in ("text", "txt", "plaintext", "code"))
        fenced += [block for block in (*strays, *_unfenced(prose, language)) if language.defines_tests(block.code)]
    own = [block for block in fenced if language.defines_tests(block.code) or not _is_echo(block.code, task, language)]
    chosen = [block.code for block in own if language.defines_tests(block.code) or language.is_helper(block.code)]
    if chosen:
        return language.join(list(dict.fromkeys(chosen)))
    # Code that defines no test is still judged, so that the verdict says what is wrong with it.
    attempts = [block for block in own if block.tag or any(map(language.opens_code, block.code.split("\n")))]
    attempts = attempts or [block for block in _unfenced(prose, language) if not _is_echo(block.code, task, language)]
    return attempts[-1].code if attempts else None


def _is_bare_code(text: str, language: Language) -> bool:
    """XRepoTest passes on the whole reply where it finds no closed fence with a tag that it knows."""
    if re.search(r"^\s*(```|</?think)", text, re.MULTILINE) or not language.defines_tests(text):
        return False
    return language.opens_code(text.strip().split("\n")[0]) and not language.parse(text.encode()).has_error


def _unfenced(lines: list[str], language: Language) -> list[Block]:
    """From the first line that only code could start with, to the last line that looks like code."""
    first = next((index for index, line in enumerate(lines) if language.opens_code(line)), None)
    if first is None:
        return []
    last = max(
        index
        for index, line in enumerate(lines[first:], first)
        if language.opens_code(line) or CLOSES_CODE.match(line) or (line[:1] in (" ", "\t") and _ends_like_code(line))
    )
    # Where indentation makes the blocks, nothing closes the last one.
    is_open = lines[last][:1] in (" ", "\t") or lines[last].rstrip().endswith(":")
    rest = itertools.takewhile(_CONTINUES_BLOCK.match, lines[last + 1 :]) if is_open else ()
    return [Block("", textwrap.dedent("\n".join([*lines[first : last + 1], *rest]).rstrip()))]


def _ends_like_code(line: str) -> bool:
    return line.rstrip().endswith((")", ";", "{", "}", "]", ",")) and not line.lstrip().startswith(("- ", "* "))


def _is_echo(code: str, task: Task, language: Language) -> bool:
    """Whether a block without tests repeats the code under test, faithfully or not."""
    source = "".join((task.file_content or task.focal_code).split())
    if "".join(code.split()) in source and len(code.strip().split("\n")) > 2:
        return True
    name = task.function_name.rpartition(".")[2]
    owner = task.metadata.get("class_name") or ""
    for function in language.functions(code.encode()):
        class_name = function.metadata.get("class_name")
        # A fake in the test's own class may well have a method of the focal function's name.
        namesake = function.name.rpartition(".")[2] == name and (not class_name or not owner or class_name == owner)
        if namesake or (not class_name and "".join(function.text.split()) in source):
            return True
    return "".join(task.focal_code.split()) in "".join(code.split())
