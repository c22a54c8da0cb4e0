"""A small language plugin: Bash functions, with mutants but without coverage."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import tree_sitter_bash

from pytest_xrepotest.languages.kit import operators
from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.kit.lexicon import DOUBLE_QUOTED, SINGLE_QUOTED, Lexicon
from pytest_xrepotest.languages.kit.mutants import mutant_limit, run_on_disk
from pytest_xrepotest.languages.kit.reports import Report, report_path
from pytest_xrepotest.languages.kit.syntax import body_of, field_text, walk
from pytest_xrepotest.protocols import Evidence, Function, Outline, Runner

HERE = Path(__file__).parent
LEXICON = Lexicon(comments=r"#.*", strings=f"{DOUBLE_QUOTED}|{SINGLE_QUOTED}")
SWAPS = {"-eq": {operators.COMPARISON: "-ne"}, "-lt": {operators.BOUNDARY: "-le", operators.COMPARISON: "-ge"}}


def pytest_xrepotest_languages():
    return {"shell": Shell}


def as_function(node):
    if node.type != "function_definition":
        return None
    name = field_text(node, "name")
    return Function(name, node, signature=f"{name}()")


class Shell(GrammarLanguage):
    name = "shell"
    title = "Bash"
    fence_tags = ("bash", "sh")
    framework = "plain functions"
    recipe = HERE
    drivers = HERE / "drivers"
    programs = ("bash",)
    version_command = "bash --version"
    grammar = Grammar(tree_sitter_bash.language(), as_function, LEXICON)
    code_start = re.compile(r"\w+\(\)")
    call_types = ("command",)
    name_types = ("word",)
    # This is enough for crawling and for every prompt mode.
    outline = Outline(suffixes=(".sh",), names=("word",))

    def rules(self, task):
        return "Write functions named `test_...` that return 0 if all is well. The function's file is already sourced."

    def defines_tests(self, block):
        return bool(re.search(r"^test_\w+\(\)", block, re.MULTILINE))

    def edits(self, focal):
        body = body_of(focal.function.node)
        yield operators.replace(body, operators.REPLACE_BODY, "{ :; }")
        for node in walk(body):
            if node.type == "test_operator":
                yield from operators.swap_token(node, SWAPS)

    def runner(self, sandbox):
        return ShellRunner(sandbox)


class ShellRunner(Runner):
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.answer = f"{sandbox.paths.stage}/answer.sh"

    def judge(self, focal, code, timeout):
        self.sandbox.write({self.answer: code.encode()})
        if not (check := self.sandbox.build(f"bash -n {self.answer}")).ok:
            return Evidence(compiled=False, log=check.output)
        return replace(self.run(focal, timeout).evidence(focal.function), measures_coverage=False)

    def viable(self, focal, mutants):
        # The harness has dropped those that do not parse, and Bash has nothing else to compile.
        return {mutant.id for mutant in mutants}

    def run_mutants(self, focal, code, mutants, clean, timeout):
        self.sandbox.write({self.answer: code.encode()})
        return run_on_disk(self.sandbox, focal, mutants, lambda: self.run(focal, mutant_limit(clean, timeout)))

    def run(self, focal, timeout):
        driver = f"{self.sandbox.paths.tools}/judge.sh"
        command = ["bash", driver, focal.path, focal.function.name, self.answer, report_path(self.sandbox)]
        return Report.read(self.sandbox, self.sandbox.run(shlex.join(command), timeout=timeout))
