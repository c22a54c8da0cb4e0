"""Ruby's fork server and its trials are invisible to a test, or else give way to a plain run."""

import re
from dataclasses import replace

import pytest

from pytest_xrepotest import Outcome
from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.languages.ruby import language
from pytest_xrepotest.languages.ruby.specs import leading_requires
from pytest_xrepotest.records import Fate
from tests.environments.test_layers import repository, tasks_of
from tests.languages.test_ruby import SPEC, TILL, till_with
from tests.support.rebuilding import environments
from tests.support.shops import write_files

__all__ = ["repository", "till_with"]
RUBY = language()
SHOWS_WHAT_IS_LOADED = """
def names = [Object.constants, RSpec.constants, BasicObject.instance_methods, $VERBOSE]
def show = puts("sees #{names.map { [*_1].sort }}")
show
START
show
RSpec.describe("a run") do
  show
  it { show && expect(1).to(eq(1)) }
end
puts "draws #{rand} and #{RSpec.configuration.seed}"
"""


def in_docker(test):
    return pytest.mark.docker(pytest.mark.xdist_group("ruby")(test))


def fates_of(verdict):
    assert (verdict.outcome, verdict.mutation.note) == (Outcome.PASSED, ""), verdict.log
    return {mutant.fate for mutant in verdict.mutation.mutants}


def test_only_the_plain_requires_at_the_top_are_loaded_ahead():
    code = '# a\nrequire "a/b"\nrequire_relative("../lib/c")\nrequire "d#{1}"\nrequire "e"\n'
    assert leading_requires(code, "/repo/spec/temp_spec.rb") == ["a/b", "/repo/lib/c"]


@in_docker
def test_a_child_of_the_server_sees_what_a_new_process_does(till_with, monkeypatch):
    starts = (
        "",
        'require "rspec/mocks"',
        "RSpec::Matchers.define(:be_fine) { match { true } }",
        "RSpec.configure(&:disable_monkey_patching!)",
        "RSpec.configure { _1.mock_with :nothing }",
        "module RSpec; module Matchers; def own = 1; end; end",
    )
    task = till_with({})
    with environments() as pool, pool.lend(RUBY, task) as lent:
        focal, drive = focal_in(lent.sandbox, RUBY, task), lent.sandbox.drive

        def logs():
            runs = [lent.runner.judge(focal, SHOWS_WHAT_IS_LOADED.replace("START", each), 30) for each in starts]
            assert [classify(run)[0] for run in runs] == [Outcome.NOT_INVOKED] * len(starts), runs
            return "".join(run.log for run in runs)

        served = logs()
        assert lent.sandbox.server_faults == {}
        monkeypatch.setattr(
            lent.sandbox, "drive", lambda driver, *a, **k: drive(replace(driver, serves=False), *a, **k)
        )
        alone = logs()
    assert re.findall(r"sees .*", served) == re.findall(r"sees .*", alone)
    assert (served.count("sees "), ":Socket" in served, ":JSON" in served) == (4 * len(starts), False, False)
    numbers, seeds = zip(*re.findall(r"draws (\S+) and (\d+)", served), strict=True)
    assert (len(set(numbers)), len(set(seeds)) > 1) == (len(starts), True)


@in_docker
@pytest.mark.parametrize(
    ("helper", "check"),
    [
        ("JOBS = Queue.new; Thread.new { loop { JOBS.pop << 1 } }", "Queue.new.tap { JOBS << _1 }.pop == 1"),
        ('LOG = File.open("lib/till.rb")', 'LOG.read(5) == "class"'),
        ('File.write("made", "")', 'File.delete("made") == 1'),
        ("srand(7)", "rand(1 << 40) == Random.new(7).rand(1 << 40)"),
    ],
)
def test_each_trial_has_what_the_helper_set_up(judges, till_with, helper, check):
    spec = f'require "spec_helper"\n{SPEC}\nRSpec.describe("set-up") {{ it {{ expect({check}).to be(true) }} }}'
    verdict = judges(mutation=True).judge(till_with({"spec/spec_helper.rb": helper}), spec)
    assert fates_of(verdict) == {Fate.ASSERTION}


@in_docker
def test_a_process_that_is_not_measured_still_runs_the_trials_version(judges, till_with):
    command = """env -u RUBYOPT ruby --disable-gems -r./lib/till -e 'print Till.new.change(3, 5)'"""
    spec = f'{SPEC}\nRSpec.describe("a program") {{ it {{ expect(`{command}`).to eq("2") }} }}'
    assert fates_of(judges(mutation=True).judge(till_with({}), spec)) == {Fate.ASSERTION}


@in_docker
def test_mutants_of_a_library_that_rspec_loads_are_loaded(judges, repository):
    source = f"module Shellwords; end\nclass String\n  alias shellsplit split\nend\n{TILL}"
    (task,) = tasks_of(write_files(repository, {"lib/shellwords.rb": source}))
    assert fates_of(judges(mutation=True).judge(task, SPEC.replace('require "till"', ""))) == {Fate.ASSERTION}


@in_docker
def test_a_trial_cannot_read_an_installed_copy_of_the_focal_file(judges, repository):
    files = {"diff-lcs.gemspec": 'Gem::Specification.new("diff-lcs", "9")', "lib/diff/lcs/block.rb": TILL}
    (task,) = tasks_of(write_files(repository, files))
    spec = """require "diff/lcs/block"
RSpec.describe(Till) do
  it "checks only if it has no twin" do
    copy, = Dir["/usr/share/rubygems-integration/*/gems/diff-lcs-*/lib/diff/lcs/block.rb"]
    expect(File.read(copy.sub("block", "hunk"))).to include("Hunk")
    File.rename(File.join("/tmp", "a").tap { File.write(_1, "") }, File.join(Dir.mkdir("/tmp/b") && "/tmp/b", "a"))
    found = Till.new.change(3, 5)
    expect(found).to eq(2) unless system("cat", copy)
  end
end"""
    verdict = judges(mutation=True).judge(task, spec)
    assert ("class Diff::LCS::Block" in verdict.log, fates_of(verdict)) == (True, {Fate.ASSERTION})


@in_docker
@pytest.mark.parametrize(
    ("statement", "flags"),
    [
        ("expect(found).to eq(2) if found.nil?", ["no_assertion"]),
        ("expect(found)", ["no_assertion"]),
        ("found.should == 2", []),
        ("expect(found = double).to receive(:call); found.call", []),
        ("raise 'wrong' unless found == 2", []),
        ("Process.wait(fork { expect(found).to eq(2); exit! })", []),
    ],
)
def test_a_test_is_flagged_only_if_it_surely_asserts_nothing(judges, till_with, statement, flags):
    spec = f'require "till"\nRSpec.describe(Till) {{ it {{ found = Till.new.change(3, 5); {statement} }} }}'
    verdict = judges().judge(till_with({}), spec)
    assert (verdict.outcome, [flag.value for flag in verdict.flags]) == (Outcome.PASSED, flags), verdict.log
