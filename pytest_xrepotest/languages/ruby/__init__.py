"""Ruby, tested with RSpec."""

import re
from pathlib import Path

from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with
from pytest_xrepotest.languages.ruby import answers, installing, operators, outline, rewrites, syntax
from pytest_xrepotest.languages.ruby.exporting import EXPORTER
from pytest_xrepotest.languages.ruby.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.ruby.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.ruby.own_tests import OWN_TESTS
from pytest_xrepotest.languages.ruby.releases import PACKAGING
from pytest_xrepotest.languages.ruby.runner import RSpecRunner
from pytest_xrepotest.languages.ruby.support import SUPPORT
from pytest_xrepotest.protocols import Files, Focal, Language, Placement
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Ruby(GrammarLanguage):
    name = "ruby"
    title = "Ruby"
    fence_tags = ("ruby", "rb", "rspec")
    framework = "RSpec"
    recipe = shipped("images") / "ruby"
    # They lie in `bin`, which RSpec leaves out of backtraces, as it does its own launcher.
    drivers = _HERE / "drivers"
    programs = ("ruby",)
    version_command = """ruby -v -e 'puts Gem::Specification.map(&:full_name).sort'"""
    homes_command = "ruby -e 'puts RbConfig::CONFIG[%(prefix)], Gem.path'"
    grammar = syntax.GRAMMAR
    code_start = answers.CODE_START
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    packaging = PACKAGING
    support = SUPPORT
    own_tests = OWN_TESTS
    file_runner = FILE_RUNNER
    exporter = EXPORTER
    failure_signs = FAILURE_PATTERNS

    defines_tests = staticmethod(answers.defines_tests)
    is_declaration = staticmethod(answers.is_declaration)
    join = staticmethod(answers.join)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(RSpecRunner)

    def rules(self, task: Task) -> str:
        rules = (_HERE / "rules.md").read_text(encoding="utf-8").strip()
        module = task.metadata.get("module")
        facts = [f"The code is inside `module {module}`."] if module else []
        if feature := re.search(r"(?:^|/)lib/(.+)\.rb$", task.path_in_repository):
            facts.append(f"On the load path, its file is `{feature[1]}`; it may need the library's main file first.")
            if re.match(r"rspec/(core|expectations|matchers|mocks|support)\b", feature[1]):
                facts.append("It is part of RSpec itself, so only a call from inside one of your examples counts.")
        return "\n\n".join(filter(None, (" ".join(facts), rules)))

    def placement(self, files: Files, focal: Focal, code: str, label: str) -> Placement:
        root, spec = nearest_with(files, focal.path, "Gemfile") or ".", f"spec/{label}_spec.rb"
        return Placement({inside(root, spec): f"{answers.as_placed(code).rstrip()}\n".encode()}, root, f"rspec {spec}")


def language() -> Language:
    return Ruby()
