"""The skeleton of a language plugin: Bash functions, without coverage or mutants."""

import re
import shlex
from pathlib import Path

import tree_sitter
import tree_sitter_bash

from pytest_xrepotest.protocols import Evidence, Function, Language, Outline, Runner, Tally

HERE = Path(__file__).parent


def pytest_xrepotest_languages():
    return {"shell": Shell}


class Shell(Language):
    name = "shell"
    title = "Bash"
    fence_tags = ("bash", "sh")
    framework = "plain functions"
    recipe = HERE
    drivers = HERE / "drivers"
    programs = ("bash",)
    version_command = "bash --version"
    # This is enough for crawling and for every prompt mode.
    outline = Outline(suffixes=(".sh",), names=("word",))

    def parse(self, source):
        return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(source).root_node

    def functions(self, source):
        nodes = (node for node in self.parse(source).children if node.type == "function_definition")
        return [Function(name := node.child_by_field_name("name").text.decode(), node, name) for node in nodes]

    def rules(self, task):
        return "Write functions named `test_...` that return 0 if all is well. The function's file is already sourced."

    def opens_code(self, line):
        return bool(re.match(r"\w+\(\)", line))

    def defines_tests(self, block):
        return bool(re.search(r"^test_\w+\(\)", block, re.MULTILINE))

    def is_helper(self, block):
        return self.opens_code(block)

    def calls_by_name(self, code, name):
        return name in re.findall(r"\w+", code)

    def edits(self, focal):
        return ()

    def runner(self, sandbox):
        return ShellRunner(sandbox)


class ShellRunner(Runner):
    def __init__(self, sandbox):
        self.sandbox = sandbox

    def judge(self, focal, code, timeout):
        paths = self.sandbox.paths
        answer, report = f"{paths.stage}/answer.sh", f"{paths.out}/report"
        self.sandbox.write({answer: code.encode()})
        if not (check := self.sandbox.build(f"bash -n {answer}")).ok:
            return Evidence(compiled=False, log=check.output)
        driver = ["bash", f"{paths.tools}/judge.sh", focal.path, focal.function.name, answer, report]
        run = self.sandbox.run(shlex.join(driver), timeout=timeout)
        words = (self.sandbox.read(report) or b"").split()
        tally = Tally(words.count(b"passed"), words.count(b"failed")) if b"complete" in words else None
        return Evidence(True, run.output, run, tally, b"entered" in words, measures_coverage=False)

    def viable(self, focal, mutants):
        return set()

    def run_mutants(self, focal, code, mutants, clean, timeout):
        return {}
