"""Ruby's rewrites change a method's text and bytecode, and nothing that it does."""

import json
from random import Random

import pytest

from pytest_xrepotest import Outcome
from pytest_xrepotest.languages.ruby import language
from pytest_xrepotest.mutation.disguises import Disguises
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Focal
from tests.languages.test_ruby import SPEC, till_with

__all__ = ["till_with"]
RUBY = language()
#: Bodies of `f(a)`, in a class that has a method `size`.
AWKWARD = [
    "total = size + 1; size = 2; [total, size, size(), a.size]",
    "[1, 2].each { |size| a += size }; size + a",
    "count = a + 1; { count:, other: count }",
    "count = a * 2; binding.local_variable_get(:count)",
    'word = nil; /(?<word>\\d)/ =~ "x#{a}"; word',
    "case [a, 2]\nin [1 | 3, two] if two > 1 then two\nin [Integer => many, 2] then -2.abs + many\nend",
    "[defined?(1), defined?(:b), 2 ** -1, 3r, 1.0, 0x10, a.+(1), a[0], { 'b': 1, :c => 'd' }]",
    "text = 'ab'; [text.frozen?, text.equal?('ab'), text.encoding, 'a' 'b', %w[a  b], ?a]",
    "left = a - 1\n<<~TEXT + 'x'\n  #{left}  and  #{a > 1 ? 1 : 2}\nTEXT",
    "odd = Class.new { def ! = 7 }.new; if odd then !odd elsif a then 1 else 2 end",
    "step = 0; begin step += 1 end until step > a; (1..5).select { |n| true if (n == 2)..(n == a) } << step",
    "return Array a > 1 ? 5 : 6 unless(a == 3); Integer 'x'\nrescue ArgumentError => error\nerror.message",
    "first, (second, *rest) = a, [2, 3]; ->(n, by: 2) { n * by }.call(first, by: second) + rest.sum",
    "for n in 1..2 do last = n end; list = [a]; list [0] + n + last -1",
]


def focal_of(body, head=""):
    source = f"{head}def f(a)\n{body}\nend\n" if "\n" in body or ";" in body else f"{head}def f(a) = {body}\n"
    return Focal("a.rb", source.encode(), RUBY.functions(source.encode())[0])


def renamed(body):
    focal = focal_of(body)
    edits = [each[0] for each in RUBY.rewrites(focal, Random(1)) if each[0].replacement.isalpha()]
    return {focal.source[edit.start : edit.end].decode() for edit in edits} - {"if", "unless"}


@pytest.mark.parametrize(
    ("body", "names"),
    [
        (AWKWARD[0], {"total"}),
        (AWKWARD[1], set()),
        (AWKWARD[2], set()),
        (AWKWARD[3], set()),
        (AWKWARD[4], set()),
        (AWKWARD[12], {"first", "second", "rest", "n"}),
    ],
)
def test_only_what_is_surely_a_local_variable_is_renamed(body, names):
    assert renamed(body) == names


def test_a_mutant_holds_the_text_that_it_lost_and_a_control_the_text_that_it_lacks():
    focal = focal_of("a > 7 ? 'many' : :few")
    disguises = Disguises(RUBY, focal)
    versions = [*map(disguises.of, mutants_of(RUBY, focal)), *disguises.controls(6)]
    wanted = ("a > 7", "a >= 7", "a > 8", "'many'", '""', ":few", ":mutant")
    whole = [all(part in each.focal.function.text for part in wanted) for each in versions]
    # One version in a thousand has no idle statement.
    assert len(whole) > 12
    assert whole.count(False) <= 2


@pytest.mark.docker
@pytest.mark.xdist_group("ruby")
def test_each_version_behaves_as_its_plain_text_does(judges, till_with):
    pairs = []
    for focal in (focal_of(body, head) for body in AWKWARD for head in ("", "# frozen_string_literal: true\n")):
        disguises = Disguises(RUBY, focal)
        versions = [*disguises.controls(4), *map(disguises.of, mutants_of(RUBY, focal))]
        # These mutants never end.
        ending = [each for each in versions if each.is_control or b"until" not in focal.source]
        pairs += [(each.plain.source.decode(), each.focal.source.decode()) for each in ending]
    spec = f"""{SPEC}
require "json"
def observe(text)
  owner = Class.new {{ def size = 9 }}
  owner.class_eval(text)
  listing = RubyVM::InstructionSequence.disasm(owner.instance_method(:f)).gsub(/\\(\\d+,\\d+\\)/, "")
  [[1, 2, 3].map {{ |a| owner.new.f(a).inspect.gsub(/0x\\h+/, "") rescue $!.class }}, listing]
rescue SyntaxError
  [:broken, text]
end
RSpec.describe "a rewrite" do
  $VERBOSE = nil
  pairs = JSON.parse([{json.dumps(pairs).encode().hex()!r}].pack("H*"))
  pairs = pairs.map {{ |texts| texts.map {{ [_1, *observe(_1)] }} }}
  it {{ expect(pairs.reject {{ |plain, other| plain[1] == other[1] }}.map {{ _1.map(&:first) }}).to eq([]) }}
  it {{ expect(pairs.count {{ |plain, other| plain[2] == other[2] }}).to be < pairs.size / 50 }}
  it {{ expect(pairs.count {{ |plain, _| plain[1] == :broken }}).to be < pairs.size / 10 }}
end
"""
    verdict = judges().judge(till_with({}), spec)
    assert verdict.outcome is Outcome.PASSED, verdict.log
