"""Ruby, tested with RSpec."""

import re
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import inside, nearest_with
from pytest_xrepotest.languages.kit.syntax import name_below_call
from pytest_xrepotest.languages.ruby import answers, installing, operators, outline, syntax
from pytest_xrepotest.languages.ruby.own_tests import OWN_TESTS
from pytest_xrepotest.languages.ruby.runner import RSpecRunner
from pytest_xrepotest.languages.ruby.signs import SIGNS
from pytest_xrepotest.languages.ruby.support import SUPPORT
from pytest_xrepotest.protocols import Files, Focal, Function, Language, Placement, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Ruby(Language):
    name = "ruby"
    title = "Ruby"
    fence_tags = ("ruby", "rb", "rspec")
    framework = "RSpec"
    recipe = shipped("images") / "ruby"
    drivers = _HERE / "drivers"
    programs = ("ruby",)
    version_command = """ruby -v -e 'puts Gem::Specification.map(&:full_name).sort'"""
    homes_command = "ruby -e 'puts RbConfig::CONFIG[%(prefix)], Gem.path'"
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    support = SUPPORT
    own_tests = OWN_TESTS
    failure_signs = SIGNS

    parse = staticmethod(syntax.parse)
    opens_code = staticmethod(answers.opens_code)
    defines_tests = staticmethod(answers.defines_tests)
    is_helper = staticmethod(answers.is_helper)
    join = staticmethod(answers.join)
    edits = staticmethod(operators.edits)

    def __init__(self) -> None:
        self._files = syntax.RecentFiles()

    def functions(self, source: bytes) -> list[Function]:
        return self._files.functions(source)

    def function_at(self, source: bytes, start: int) -> Function | None:
        return self._files.edited_function(source, start) or super().function_at(source, start)

    def rules(self, task: Task) -> str:
        rules = (_HERE / "rules.md").read_text(encoding="utf-8").strip()
        module = task.metadata.get("module")
        facts = [f"The code is inside `module {module}`."] if module else []
        if feature := re.search(r"(?:^|/)lib/(.+)\.rb$", task.path_in_repository):
            facts.append(f"On the load path, its file is `{feature[1]}`; it may need the library's main file first.")
            if re.match(r"rspec/(core|expectations|matchers|mocks|support)\b", feature[1]):
                facts.append("It is part of RSpec itself, so only a call from inside one of your examples counts.")
        return "\n\n".join(filter(None, (" ".join(facts), rules)))

    def calls_by_name(self, code: str, name: str) -> bool:
        return name_below_call(syntax.parse(code.encode()), name, calls=("call",), identifiers=("identifier",))

    def placement(self, files: Files, focal: Focal, code: str, label: str) -> Placement:
        root, spec = nearest_with(files, focal.path, "Gemfile") or ".", f"spec/{label}_spec.rb"
        return Placement({inside(root, spec): f"{answers.as_placed(code).rstrip()}\n".encode()}, root, f"rspec {spec}")

    def runner(self, sandbox: Sandbox) -> Runner:
        return RSpecRunner(sandbox)


def language() -> Language:
    return Ruby()
