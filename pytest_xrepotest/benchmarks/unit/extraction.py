"""Takes the test out of a model's reply. Nothing in it is ever mended."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from pytest_xrepotest.benchmarks.fences import CLOSES_CODE, Block, is_whole, parse_block, split
from pytest_xrepotest.benchmarks.reasoning import without_reasoning
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Answer, Task

#: Joining compares each block with the others, and only a model that is stuck in a loop writes so many.
_MOST_BLOCKS = 100
_CONTINUES_BLOCK = re.compile(r"\s*$|(    |\t)(?!\s*[-*] )")


def extract_test(answer: Answer, task: Task | str, language: Language) -> str | None:
    reply = answer.text.removeprefix("\ufeff").replace("\r\n", "\n")
    if answer.form == "code" or (answer.form == "either" and _is_bare_code(reply, language)):
        return reply if reply.strip() else None
    blocks, prose = _split(without_reasoning(reply), language)
    fenced = [block for block in blocks if block.tag in ("", *language.fence_tags) and block.code.strip()]
    if not any(_holds_tests(block.code, language) for block in fenced):
        fenced += _under_other_tags(blocks, language)
        fenced += [block for block in _unfenced(prose, language) if language.defines_tests(block.code)]
    own = [block for block in fenced if language.defines_tests(block.code) or not _is_echo(block.code, task, language)]
    chosen = [block.code for block in own if language.defines_tests(block.code) or language.is_helper(block.code)]
    if chosen:
        return language.join(_without_runners(list(dict.fromkeys(chosen))[:_MOST_BLOCKS], language))
    # Code that defines no test is still judged, so that the verdict says what is wrong with it.
    attempts = [block for block in own if block.tag or any(map(language.opens_code, block.code.split("\n")))]
    attempts = attempts or [block for block in _unfenced(prose, language) if not _is_echo(block.code, task, language)]
    return attempts[-1].code if attempts else None


def _split(reply: str, language: Language) -> tuple[list[Block], list[str]]:
    blocks, prose = split(reply, language)
    # The fences may all lie in the strings of a test that has none around it.
    lines = reply.split("\n")
    if any(map(language.opens_code, itertools.takewhile(lambda line: "```" not in line, lines))) and blocks:
        (bare,) = _unfenced(lines, language)
        if "```" in bare.code and language.defines_tests(bare.code) and is_whole(bare.code, language):
            return [bare], []
    return [_with_first_line(block, language) for block in blocks], prose


def _with_first_line(block: Block, language: Language) -> Block:
    """Code can start on the line of its fence, even with no space after the tag."""
    for tag in (*sorted(language.fence_tags, key=len, reverse=True), ""):
        first = block.info[len(tag) :].lstrip()
        if block.info.lower().startswith(tag) and language.opens_code(first):
            return replace(block, tag=tag, code=f"{first}\n{block.code}")
    return block


def _under_other_tags(blocks: Sequence[Block], language: Language) -> list[Block]:
    """A test is known by its code, whatever its tag. Its helpers have the same tag."""
    others = [block for block in blocks if block.tag not in ("", *language.fence_tags)]
    tests = {block: test for block in others if (test := _test_in(block, language))}
    tags = {block.tag for block in tests}
    kept = (block for block in others if block in tests or (block.tag in tags and language.is_helper(block.code)))
    return [tests.get(block, block) for block in kept]


def _test_in(block: Block, language: Language) -> Block | None:
    """A block whose tag could be another language's must parse, since tests in two languages can look alike."""
    if not language.defines_tests(block.code):
        return None
    is_plain = block.tag in ("text", "txt", "plaintext", "code")
    if is_plain or any(tag in block.info.lower() for tag in language.fence_tags) or is_whole(block.code, language):
        return block
    # The block can be a shell command that writes the test's file.
    inside = _unfenced(block.code.split("\n"), language)
    return next((each for each in inside if language.defines_tests(each.code) and is_whole(each.code, language)), None)


def _holds_tests(code: str, language: Language) -> bool:
    return language.defines_tests(code) and not _is_runner(code, language)


def _without_runners(blocks: list[str], language: Language) -> list[str]:
    """A block that only starts the tests is for a file of its own. One before them may hold their imports."""
    if len(blocks) < 2:
        return blocks
    first = next((index for index, code in enumerate(blocks) if _holds_tests(code, language)), None)
    if first is None:
        return blocks
    return [
        code
        for index, code in enumerate(blocks)
        if (index < first and not language.defines_tests(code)) or not _is_runner(code, language)
    ]


def _is_runner(code: str, language: Language) -> bool:
    is_runner = language.outline.is_runner if language.outline else None
    return is_runner is not None and is_runner(parse_block(code, language))


def _is_bare_code(text: str, language: Language) -> bool:
    """XRepoTest passes on the whole reply where it finds no closed fence with a tag that it knows."""
    if re.search(r"^[ \t]*(```|</?think)", text, re.MULTILINE) or not language.defines_tests(text):
        return False
    return language.opens_code(text.strip().split("\n")[0]) and not language.parse(text.encode()).has_error


def _unfenced(lines: list[str], language: Language) -> list[Block]:
    """From the first line that only code could start with, to the last line that looks like code."""
    first = next((index for index, line in enumerate(lines) if language.opens_code(line)), None)
    if first is None:
        return []
    last = next(index for index in reversed(range(len(lines))) if _looks_like_code(lines[index], language))
    # Where indentation makes the blocks, nothing closes the last one.
    is_open = lines[last][:1] in (" ", "\t") or lines[last].rstrip().endswith(":")
    rest = itertools.takewhile(_CONTINUES_BLOCK.match, lines[last + 1 :]) if is_open else ()
    return [Block("", textwrap.dedent("\n".join([*lines[first : last + 1], *rest]).rstrip()))]


def _looks_like_code(line: str, language: Language) -> bool:
    if language.opens_code(line) or CLOSES_CODE.match(line):
        return True
    if line[:1] in (" ", "\t"):
        return line.rstrip().endswith((")", ";", "{", "}", "]", ",")) and not line.lstrip().startswith(("- ", "* "))
    # A constant or an import can follow the last test.
    return line.rstrip().endswith(";") and is_whole(line, language)


def _is_echo(code: str, task: Task | str, language: Language) -> bool:
    """Whether a block without tests repeats the code under test, faithfully or not. A prompt can stand for its task."""
    if isinstance(task, str):
        source, name, owner, focal = task, None, "", ""
    else:
        source, name = task.file_content or task.focal_code, task.function_name.rpartition(".")[2]
        owner, focal = task.metadata.get("class_name") or "", task.focal_code
    source = "".join(source.split())
    if "".join(code.split()) in source and len(code.strip().split("\n")) > 2:
        return True
    for function in language.functions(code.encode()):
        class_name = function.metadata.get("class_name")
        # A fake in the test's own class may well have a method of the focal function's name.
        namesake = function.name.rpartition(".")[2] == name and (not class_name or not owner or class_name == owner)
        if namesake or (not class_name and "".join(function.text.split()) in source):
            return True
    return bool(focal) and "".join(focal.split()) in "".join(code.split())
