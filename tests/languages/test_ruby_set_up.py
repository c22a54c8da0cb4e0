"""A Ruby project's own gems, test support and examples."""

import hashlib
from contextlib import closing

import pytest

from pytest_xrepotest import Judge, Outcome, build_prompt
from pytest_xrepotest.benchmarks.unit.evaluation import Evaluation
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.ruby import language
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.cache import cache_in
from tests.environments.test_layers import registry, repository, tasks_of
from tests.support import packages
from tests.support.cases import repos_of
from tests.support.shops import write_files

__all__ = ["registry", "repository"]
RUBY = language()
RELAY = {
    path.relative_to(repos_of("ruby") / "relay").as_posix(): path.read_bytes()
    for path in (repos_of("ruby") / "relay").rglob("*")
    if path.is_file()
}
GROUP = b"RSpec.describe(1) do\n  it { secret }\nend\n"
MINITEST = 'require "minitest/autorun"\n'
TILL = "def price(euros)\n  100 * euros\nend\n"
SPEC = 'require "till"\nRSpec.describe("price") { it { expect(price(2)).to eq(200) } }'


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


class TestWithoutCases:
    @pytest.mark.parametrize(
        ("path", "content"),
        [
            ("spec/a_spec.rb", GROUP),
            ("spec/resources/user_spec.rb", GROUP),
            ("spec/lib/a_spec.rb", b"module A\n" + GROUP + b"end\n"),
            ("gems/a/spec/a_spec.rb", b"%w[a b].each do |name|\n" + GROUP + b"end\n"),
            ("lib/a_spec.rb", GROUP),
            ("spec/a_spec.rb", b"describe 1 do )("),
            ("test/a_test.rb", b"class ATest < Minitest::Test\n  def test_a = secret\nend\n"),
            ("test/test_a.rb", b"class ATest < Base\n  test('a') { secret }\nend\n"),
            ("features/a.feature", b"Feature: secret"),
        ],
    )
    def test_a_file_of_cases_goes(self, path, content):
        assert RUBY.support.without_cases({path: content}) == {path: None}

    @pytest.mark.parametrize(
        ("path", "content"),
        [
            ("lib/gem_spec.rb", b"class GemSpec\n  def describe = 1\nend\n"),
            ("lib/a/spec/checks.rb", b"RSpec.shared_examples('a') { it { for_users } }\n"),
            ("lib/generators/templates/model_spec.rb", GROUP),
            ("spec/fixtures/a_spec.rb", GROUP),
            ("spec/resources/failing.rb", GROUP),
            ("vendor/bundle/a/spec/a_spec.rb", GROUP),
            ("spec/support/a.rb", b"def failing_group\n" + GROUP + b"end\n"),
            ("test/test_helper.rb", b"module Helpers\n  def test_data = 1\nend\n"),
        ],
    )
    def test_code_data_and_helpers_stay(self, path, content):
        assert RUBY.support.without_cases({path: content}) == {}

    def test_a_file_that_another_loads_keeps_the_rest(self):
        files = {"spec/spec_helper.rb": b'require_relative "a_spec"', "spec/a_spec.rb": b"class Fake; end\n" + GROUP}
        assert RUBY.support.without_cases(files) == {"spec/a_spec.rb": b"class Fake; end\n"}

    def test_a_shared_group_keeps_all_but_its_examples(self):
        start, end = b"shared_context 'a' do\n  let(:b) { 1 }\n", b"  before { c }\nend\n"
        examples = b"  it { is_expected.to eq(<<~T) }\n    secret\n  T\n  context('d') { it { secret } if e }\n"
        left = RUBY.support.without_cases({"spec/support/a.rb": start + examples + end})["spec/support/a.rb"]
        assert left.split() == (start + b"context('d') { nil if e }\n" + end).split()


def test_the_prompt_names_what_the_support_offers():
    factories = {"spec/factories.rb": b"FactoryBot.define do\n  factory(:clerk) { name { 'a' } }\nend\n"}
    assert RUBY.support.helpers({**RELAY, **factories}, "lib/relay.rb") == [
        '`require "spec_helper"` loads the set-up of the specs, and `.rspec` does that for you',
        "the factory `:clerk` (in `factories`)",
        "`Telegrams#words_in(text)` (in `support/telegrams`)",
        "`class Wire` (in `support/telegrams`)",
        "the matcher `be_free` (in `support/telegrams`)",
        '`include_context "a long telegram"` (in `support/telegrams`)',
    ]


@pytest.mark.parametrize(
    ("files", "projects"),
    [
        ({"Gemfile": 'source "https://a"\ngemspec\ngem "rspec"\n'}, []),
        ({"Gemfile": 'gem "rspec", "~> 3.9.0"\n'}, ["."]),
        ({"Gemfile": 'group :test do\n  gem "webmock"\nend\n'}, ["."]),
        ({"a/a.gemspec": 's.add_development_dependency "pry"\n'}, ["a"]),
        ({"spec/dummy/Gemfile": 'gem "rails"\n'}, []),
    ],
)
def test_a_project_is_installed_if_it_asks_for_more_than_the_image_has(files, projects):
    assert RUBY.installer.projects(encoded(files), lambda folder: True) == projects


def test_an_excerpt_gets_the_helper_that_the_whole_suite_would_have_loaded():
    spec = "# frozen_string_literal: true\ndescribe 1 do\n  it { one }\n  it { two }\nend\n"
    files = encoded({"spec/spec_helper.rb": "", "spec/a_spec.rb": spec})
    assert RUBY.own_tests.tracer.excerpt(files, "spec/a_spec.rb", ["line 4"]) == (
        '# frozen_string_literal: true\nrequire "spec_helper"\ndescribe 1 do\n  it { two }\nend\n'
    )


@pytest.mark.docker
@pytest.mark.xdist_group("ruby")
class TestInTheSandbox:
    def test_own_examples_are_traced_and_judged_as_rspec_judges_them(self, repository):
        # SimpleCov is not in the image, and the trace runs the helper as it is.
        files = {path: content.decode() for path, content in RELAY.items()}
        lines = files["spec/spec_helper.rb"].splitlines(keepends=True)
        files["spec/spec_helper.rb"] = "".join(line for line in lines if "simplecov" not in line.lower())
        (task,) = (each for each in tasks_of(write_files(repository, files)) if each.function_name == "fee")
        settings, tracer, spec = Judging(sandbox="docker"), RUBY.own_tests.tracer, "spec/unit/relay_spec.rb"

        def verdict(*names):
            with pool.lend(RUBY, task) as environment:
                trial = Evaluation(settings, task, tracer.excerpt(RELAY, spec, names), RUBY, environment, spec)
                return trial.verdict(cache_in(None), "")

        with closing(Environments(providers.choose(settings, print), RepositoryFolders())) as pool:
            with pool.whole(RUBY, task) as (sandbox, whole):
                tests = tracer.trace(sandbox, whole, 120)
            both, wrong, other = verdict("line 6", "line 9"), verdict("line 12"), verdict("line 16")
        assert [(each.file, each.name, each.status, *each.lines["lib/relay.rb"]) for each in tests] == [
            (spec, "line 9", "passed", 2),
            (spec, "line 12", "failed", 2),
            (spec, "line 16", "passed", 8),
            (spec, "line 6", "passed", 2),
        ]
        assert (both.outcome, both.line_coverage) == (Outcome.PASSED, 100), both.log
        assert (wrong.outcome, other.outcome) == (Outcome.FAILED, Outcome.NOT_INVOKED)

    @pytest.mark.exhaustive
    def test_specs_are_traced_beside_a_folder_of_minitest(self, repository):
        files = {"lib/till.rb": TILL, "spec/till_spec.rb": SPEC.replace("RSpec.", ""), "test/a_test.rb": MINITEST}
        (task,) = tasks_of(write_files(repository, files))
        pool = Environments(providers.choose(Judging(sandbox="docker"), print), RepositoryFolders())
        with closing(pool), pool.whole(RUBY, task) as (sandbox, whole):
            (test,) = RUBY.own_tests.tracer.trace(sandbox, whole, 120)
        assert (test.status, test.lines) == ("passed", {"lib/till.rb": {1}})

    @pytest.mark.slow
    def test_test_gems_come_at_their_locked_versions_and_a_missing_one_is_named(
        self, registry, repository, monkeypatch, capsys
    ):
        for name, value in packages.ruby(registry).variables.items():
            monkeypatch.setenv(name, value)
        # A newer version, which cannot be downloaded.
        info = registry.files["/info/money"] + f"2.0 |checksum:{'0' * 64}\n"
        listed = f"money 1.0,2.0 {hashlib.md5(info.encode()).hexdigest()}\n"
        registry.files |= {"/info/money": info, "/versions": registry.files["/versions"] + listed}
        files = {
            "Gemfile": f'source "{registry.url}"\nruby "2.7.0"\ngem "money", group: :test\n'
            'gem "lint", group: :development\n',
            "Gemfile.lock": f"GEM\n  remote: {registry.url}/\n  specs:\n    lint (1.0)\n    money (1.0)\n\n"
            "PLATFORMS\n  ruby\n\nDEPENDENCIES\n  lint\n  money\n",
            "lib/till.rb": TILL,
            "spec/spec_helper.rb": 'require "money"\n',
        }
        (task,) = tasks_of(write_files(repository, files))
        with Judge(sandbox="docker") as judge:
            verdict = judge.judge(task, f'require "spec_helper"\n{SPEC.replace("200", "cents(2)")}')
        assert verdict.outcome is Outcome.PASSED, verdict.log
        assert "going on without lint" in capsys.readouterr().err
        prompt = build_prompt(task).user
        assert all(fact in prompt for fact in ("Ruby 3.3", "rspec 3.13", "money 1.0", "its file is `till`"))

    def test_in_rspec_itself_only_a_call_from_inside_an_example_counts(self, judges, repository):
        titles = "module Titles\n  def describe(title, &block)\n    super(title.to_s.upcase, &block)\n  end\nend\n"
        files = {
            "lib/rspec/core/titles.rb": f"{titles}RSpec.singleton_class.prepend(Titles)\n",
            ".rspec": "--require rspec/core/titles",
        }
        (task,) = tasks_of(write_files(repository, files))
        bodies = ("expect(1).to eq(1)", 'expect(RSpec.describe("a") {}.description).to eq("A")')
        outcomes = [judges().judge(task, f"RSpec.describe(1) {{ it {{ {body} }} }}").outcome for body in bodies]
        assert outcomes == [Outcome.NOT_INVOKED, Outcome.PASSED]

    def test_the_main_file_of_a_second_gem_may_need_that_of_the_first(self, judges, repository):
        files = {
            **{f"{name}.gemspec": f'Gem::Specification.new("{name}", "1")' for name in ("shop", "shop-till")},
            "lib/shop.rb": "module Shop\n  singleton_class.attr_writer :open\nend\n",
            "lib/shop/till.rb": f"Shop.open = true\n{TILL}",
            "lib/shop/version.rb": "module Shop; end\n",
        }
        (task,) = tasks_of(write_files(repository, files))
        verdict = judges().judge(task, SPEC.replace('"till"', '"shop"; require "shop/till"'))
        assert verdict.outcome is Outcome.PASSED, verdict.log

    def test_a_constant_that_nothing_defines_makes_the_task_unrunnable(self, judges, repository):
        (task,) = tasks_of(write_files(repository, {"lib/till.rb": f"include Webframe\n{TILL}"}))
        with pytest.raises(HarnessError, match="uninitialized constant Webframe"):
            judges().judge(task, f"module Webframe; end\n{SPEC}")
