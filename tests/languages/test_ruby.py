"""What is particular to Ruby. The contract cases cover the verdicts."""

import pytest
from hypothesis import settings

from pytest_xrepotest import Outcome, load_tasks
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.ruby import answers, language
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Fate
from tests.support.cases import case_named, write_jsonl
from tests.support.rebuilding import disagreements, environments, mutants_of_task

RUBY = language()
seeded = settings(derandomize=True, database=None, deadline=None)


def mutated(source):
    """Each mutant of the first method, as its operator and its text."""
    focal = Focal("a.rb", source.encode(), RUBY.functions(source.encode())[0])
    return {(mutant.edit.operator, mutant.focal.function.text) for mutant in mutants_of(language(), focal)}


class TestSyntax:
    def test_finds_each_kind_of_method_with_its_owner(self):
        source = b"""
def free(a, b = 1) = a
module Outer
  class Box < Base
    def self.make; end
    class << self
      private def hidden arg
      end
    end
    def <=>(other) 0 end
  end
end
"""
        functions = RUBY.functions(source)
        assert [each.name for each in functions] == ["free", "make", "hidden", "<=>"]
        assert [each.signature for each in functions[:3]] == ["def free(a, b = 1)", "def self.make", "def hidden arg"]
        assert functions[2].metadata == {"class_name": "Box", "class_signature": "class Box < Base", "module": "Outer"}

    def test_an_edited_method_is_found_as_a_whole_parse_would_find_it(self):
        source = "class Ü\n  def a = 1\n  def b(x)\n    x + 1\n  end\n  def c = 3\nend\n".encode()
        start = RUBY.functions(source)[1].node.start_byte
        edited = source.replace(b"x + 1", b"x - 100")
        quick, slow = RUBY.function_at(edited, start), language().functions(edited)[1]
        assert (quick.text, quick.node.range, quick.metadata) == (slow.text, slow.node.range, slow.metadata)

    @pytest.mark.parametrize(
        ("code", "found"), [("expect(a.period).to eq(1)", True), ("it('period') { :period }", False), ("period", False)]
    )
    def test_static_invocation(self, code, found):
        assert RUBY.calls_by_name(code, "period") is found


class TestAnswers:
    @pytest.mark.parametrize(
        "line", ["require 'a'", "RSpec.describe A do", "describe A do", 'describe("a") {', "class Fake < A", "def a(b)"]
    )
    def test_code_opens_code(self, line):
        assert RUBY.opens_code(line)

    @pytest.mark.parametrize("line", ["require the gem first", "describe what it does", "class A is tested", "# Tests"])
    def test_prose_does_not(self, line):
        assert not RUBY.opens_code(line)

    @pytest.mark.parametrize(
        ("block", "helps"),
        [
            ("require 'a'\nLIMIT = 3\nclass Fake; end", True),
            ("RSpec::Matchers.define(:be_odd) { match(&:odd?) }", True),
            ("require 'a'\nputs A.new.b", False),
            ("gem 'rspec'", False),
            ("# only a comment", False),
        ],
    )
    def test_helpers_only_declare(self, block, helps):
        assert RUBY.is_helper(block) is helps

    def test_a_correction_replaces_only_its_namesake(self):
        first = "require 'a'\ndescribe A do\n  it('one') { wrong }\n  it('two') { kept }\nend"
        joined = RUBY.join(
            [first, 'describe A do\n  it("one") { right }\nend', "describe B do\n  it('two') { b }\nend"]
        )
        assert [word in joined for word in ("require", "wrong", "kept", "right")] == [True, False, True, True]

    def test_only_require_relative_loses_parents(self):
        code = "require_relative('../../../lib/a')\nFile.read('../../a')"
        assert answers.as_placed(code) == "require_relative('../lib/a')\nFile.read('../../a')"


class TestOperators:
    @pytest.mark.parametrize(
        ("operator", "before", "after"),
        [
            ("arithmetic", "a ** b", "a * b"),
            ("comparison", "a <=> b", "(b) <=> (a)"),
            ("boundary", "a[b..c]", "a[b...c]"),
            ("logic", "a or b", "a and b"),
            ("negation", "if(a) then b end", "if !((a)) then b end"),
            ("constant", "a('')", 'a("mutant")'),
            ("return_value", "return a if b; c", "return nil if b; c"),
            ("remove_statement", "a << b; c", "nil; c"),
            ("remove_branch", "case a when 1 then b; c end; d", "case a when 1 then nil end; d"),
            ("replace_body", "a; b", "nil"),
            ("return_value", "a(1,\n2) if b", "(nil\n) if b"),
        ],
    )
    def test_gives(self, operator, before, after):
        assert (operator, f"def f\n{after}\nend") in mutated(f"def f\n{before}\nend")

    def test_leaves_appending_and_error_messages_alone(self):
        texts = [text for _, text in mutated("def f\nraise 'bad' if a\nb << c\nend")]
        assert texts
        assert not any(">>" in text or '""' in text for text in texts)


TILL = "class Till\n  def change(price, paid)\n    paid - price\n  end\nend\n"
SPEC = 'require "till"\nRSpec.describe(Till) { it { expect(Till.new.change(3, 5)).to eq(2) } }'


@pytest.fixture
def till_with(tmp_path):
    def make(files):
        for name, content in {"lib/till.rb": TILL, **files}.items():
            path = tmp_path / "till" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        record = {"task_id": 0, "function_name": "change", "file_path": "till/lib/till.rb", "language": "ruby"}
        file = write_jsonl(tmp_path / "tasks.jsonl", [{**record, "focal_code": "\n".join(TILL.split("\n")[1:4])}])
        return load_tasks(file, repos=tmp_path)[0]

    return make


@pytest.mark.docker
@pytest.mark.xdist_group("ruby")
class TestProjects:
    @pytest.mark.parametrize(
        "files",
        [
            {"lib/till.rb": f'require "absent_gem"\n{TILL}'},
            {".rspec": "--require spec_helper", "spec/spec_helper.rb": 'require "absent_gem"'},
        ],
    )
    def test_a_broken_project_is_not_the_answers_fault(self, judges, till_with, files):
        with pytest.raises(HarnessError, match="absent_gem"):
            judges().judge(till_with(files), SPEC)

    @pytest.mark.parametrize("start", ["", 'require "spec_helper"\n'])
    @pytest.mark.parametrize("helper", ['require "absent_gem"', 'RSpec.configure { _1.before { raise "absent_gem" } }'])
    def test_a_broken_helper_costs_every_answer_its_task(self, judges, till_with, helper, start):
        with pytest.raises(HarnessError, match="absent_gem"):
            judges().judge(till_with({"spec/spec_helper.rb": helper}), start + SPEC)

    def test_an_installed_bundle_gives_the_locked_version(self, judges, till_with):
        files = {
            "lib/till.rb": f'require "coins"\n{TILL}',
            "Gemfile": 'source "https://rubygems.org"\ngem "coins"\n',
            "Gemfile.lock": "GEM\n  remote: https://rubygems.org/\n  specs:\n    coins (1.0)\n\n"
            "PLATFORMS\n  ruby\n\nDEPENDENCIES\n  coins\n",
        }
        for version in ("1.0", "2.0"):
            home = "vendor/bundle/ruby/3.3.0"
            files[f"{home}/gems/coins-{version}/lib/coins.rb"] = f"COINS = {version}"
            files[f"{home}/specifications/coins-{version}.gemspec"] = f'Gem::Specification.new("coins", "{version}")'
        verdict = judges().judge(till_with(files), f"{SPEC}\nRSpec.describe(COINS) {{ it {{ is_expected.to eq(1) }} }}")
        assert verdict.outcome is Outcome.PASSED, verdict.log

    def test_the_repositorys_copy_of_a_gem_that_rspec_uses_is_the_one_that_loads(self, judges, till_with):
        task = till_with({"lib/diff/lcs.rb": "OWN_COPY = true"})
        verdict = judges().judge(task, f'require "diff/lcs"\nOWN_COPY\n{SPEC}')
        assert verdict.outcome is Outcome.PASSED, verdict.log

    def test_executable_lines_do_not_depend_on_loading_the_file(self, judges, task_for):
        case = case_named("ruby", "rb-tag-and-partial-coverage")
        task = task_for("ruby", case)
        loaded = judges().judge(task, case["reply"]).coverage
        unloaded = judges().judge(task, "RSpec.describe(1) { it { is_expected.to eq(1) } }").coverage
        assert (
            unloaded.missed == tuple(sorted(loaded.covered + loaded.missed)) == (24, 25, 26, 30, 31, 33, 34, 38, 39, 41)
        )

    def test_two_methods_on_one_line_are_told_apart(self, judges, task_for):
        task = task_for("ruby", case_named("ruby", "endless-method"))
        task = task.model_copy(update={"function_name": "pears", "focal_code": "def pears; 4; end"})
        replies = (f"describe(Pantry::Units) {{ it {{ subject.{name} }} }}" for name in ("äpfel", "pears"))
        assert [judges().judge(task, reply).invoked for reply in replies] == [False, True]

    def test_mutants_die_of_their_own_causes_as_when_rebuilt(self, judges, task_for):
        case = case_named("ruby", "mutants-that-loop-or-eat-memory-while-loading")
        task = task_for("ruby", case)
        verdict = judges(mutation=True).judge(task, case["reply"])
        assert {mutant.fate for mutant in verdict.mutation.mutants} == {Fate.ASSERTION, Fate.TIMEOUT}
        finite = {mutant.id for mutant in verdict.mutation.mutants if mutant.fate is not Fate.TIMEOUT}
        with environments() as pool:
            assert (
                disagreements(pool, task, verdict, [each for each in mutants_of_task(task) if each.id in finite]) == []
            )

    @pytest.mark.parametrize(
        ("trouble", "fate"),
        [
            ("raise 'no'", Fate.CRASH),
            ("Process.kill(:KILL, Process.ppid)", Fate.CRASH),
            ("'x' * (3 << 30)", Fate.CRASH),
            ("loop {}", Fate.TIMEOUT),
            ("sleep", Fate.TIMEOUT),
        ],
    )
    def test_a_mutant_in_trouble_takes_no_other_with_it(self, judges, till_with, trouble, fate):
        spec = f'require "till"\ndescribe(Till) {{ it {{ {trouble} if Till.new.change(3, 5) == 8 }} }}'
        mutants = judges(mutation=True, timeout=3).judge(till_with({}), spec).mutation.mutants
        assert {mutant.operator: mutant.fate for mutant in mutants} == {
            "arithmetic": fate,
            "replace_body": Fate.SURVIVED,
        }
